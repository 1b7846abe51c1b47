export const UNKNOWN_TYPE = 'application/octet-stream'
/** Types that a browser can show without running anything. */
const INERT = /^(image\/(png|jpeg|gif|webp|avif)|application\/json|text\/plain)$/

/** For bytes that a user or an agent made. Any type that is not inert is served as a download. */
export const inertHeaders = (mime: string) => ({
  'content-type': INERT.test(mime) ? mime : UNKNOWN_TYPE,
  'content-disposition': INERT.test(mime) ? 'inline' : 'attachment',
  'content-security-policy': "sandbox; default-src 'none'",
})
