const SAMPLE_HOST = "example.invalid";
const NOON = "2026-01-31T12:00:00Z";
const MOMENTS = [
  NOON,
  "2024-02-29T23:59:59.999999999+14:00",
  "1969-12-31T23:59:59-12:00",
  "2016-12-31T23:59:60Z",
  "0001-01-01T00:00:00Z",
  "9999-12-31T23:59:59Z",
];
const TIMES = ["12:00:00Z", "00:00:00+14:00", "23:59:59.999-12:00", "23:59:60Z"];

const URIS = [
  `https://${SAMPLE_HOST}/`,
  `http://${SAMPLE_HOST}`,
  `https://${SAMPLE_HOST}:8443/a/b%20c?q=%C3%A9#top`,
  `https://user@${SAMPLE_HOST}/`,
  "http://192.0.2.1/",
  "http://[2001:db8::1]/",
  `ftp://${SAMPLE_HOST}/a.txt`,
  `mailto:user@${SAMPLE_HOST}`,
  "urn:example:a",
];
const EMAILS = [
  `user@${SAMPLE_HOST}`,
  `first.last+tag@mail.${SAMPLE_HOST}`,
  `USER@${SAMPLE_HOST.toUpperCase()}`,
  `a@${SAMPLE_HOST}`,
];
const HOSTS = [SAMPLE_HOST, `a.b.c.${SAMPLE_HOST}`, `${"a".repeat(63)}.${SAMPLE_HOST}`, SAMPLE_HOST.toUpperCase()];
const UUIDS = [
  "00000000-0000-4000-8000-000000000000",
  "00000000-0000-0000-0000-000000000000",
  "FFFFFFFF-FFFF-4FFF-BFFF-FFFFFFFFFFFF",
];

/** Texts of each format: an ordinary one, and then those at its edges. */
export const FORMAT_SAMPLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    date: ["2026-01-31", "2024-02-29", "2026-12-31", "1970-01-01", "1969-12-31", "0001-01-01", "9999-12-31"],
    "date-time": MOMENTS,
    "iso-date-time": [...MOMENTS, "2026-01-31T12:00:00"],
    time: TIMES,
    "iso-time": [...TIMES, "12:00:00"],
    duration: ["P1D", "PT0S", "P1W", "P1Y2M3DT4H5M6S", "P9999Y"],
    email: EMAILS,
    "idn-email": [...EMAILS, `é@${SAMPLE_HOST}`],
    hostname: HOSTS,
    "idn-hostname": [...HOSTS, `é.${SAMPLE_HOST}`],
    ipv4: ["192.0.2.1", "198.51.100.0", "203.0.113.255"],
    ipv6: ["2001:db8::1", "2001:db8::", "2001:0DB8:0000:0000:0000:0000:0000:FFFF"],
    uri: URIS,
    url: URIS,
    iri: [...URIS, `https://${SAMPLE_HOST}/é`],
    "uri-reference": ["a/b", "#top", ...URIS],
    "uri-template": [`https://${SAMPLE_HOST}/{id}`],
    uuid: UUIDS,
    guid: UUIDS,
    "json-pointer": ["/refrain", "/refrain/0/a~1b"],
    "relative-json-pointer": ["0", "1/a", "0#"],
    regex: ["a", "^a+", "(a)[b-c]?"],
    byte: ["YQ==", "AAAA", "w6k="],
  }),
);
