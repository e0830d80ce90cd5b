export const BOOKS = [
  { id: "bk_7f3a91c2", title: "The Salt Orchard", genre: "fiction", cents: 1450, reviews: ["Slow, then sudden."] },
  { id: "bk_c04be658", title: "A Year of Tides", genre: "science", cents: 2200, reviews: [] },
  { id: "bk_52d8e1b7", title: "Cannot read properties of undefined", genre: "poetry", cents: 900, reviews: [] },
];
