// Loaded into a test's server by NODE_OPTIONS. Every https request goes to the mock on loopback instead.
const { fetch } = globalThis
globalThis.fetch = (url, init) => fetch(new Request(url).url.replace(/^https:\//, process.env.PUSH_MOCK), init)
