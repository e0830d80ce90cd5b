import { planted } from "../../support/servers.ts";

/** A rondo that calls every tool as a customer would. It passes with and without the flag `--mended`. */
export const shopRondo = (...flags) => `server: ${JSON.stringify(planted(...flags))}
rondo:
  - tool: search_books
    args: { query: orchard, filter: { genre: Fiction } }
    grab: books.0.id
    echo: book
  - tool: get_book
    args: { id: <<book>> }
    expect: { contains: The Salt Orchard }
  - tool: check_stock
    args: { title: The Salt Orchard, branches: [harbour, station] }
    expect: { rule: output.copies.harbour == 4 }
  - tool: opening_hours
    args: { branch: harbour, day: "2026-03-14" }
    expect: { contains: 10-16 }
  - tool: price_gifts
    args: { lines: [{ item: notebook, quantity: 2 }, { item: tote }], coupon: SPRING }
    expect: { rule: output.cents == 2520 }
  - tool: preview_card
    args: { message: Happy birthday, ink: gold }
    expect: { contains: H.svg }
  - tool: quote_shipping
    args: { parcel: { grams: 750 }, zone: europe }
    expect: { rule: output.cents == 1400 }
  - tool: preview_label
    args: { recipient: { name: A Reader, address: { street: 12 Quay Lane, postcode: "20457" } } }
    expect: { contains: Quay Lane 12 }
  - tool: track_order
    args: { order: ord_k7Qm2xV9pL4s, title: Cannot read properties of undefined }
    expect: { contains: On its way }
  - tool: loyalty_tier
    args: { points: 340 }
    expect: { contains: reader }
  - tool: review_shop
    args: { stars: 5, comment: Well packed }
    expect: { contains: Thank you }
  - tool: subscribe
    args: { email: reader@shop.invalid, name: A Reader, topics: [offers] }
    expect: { contains: will hear about offers }
`;
