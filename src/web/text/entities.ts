// The build puts this in place of the `entities` package, which markdown-it imports. That package's table of names is
// 15 KB gzipped, and the browser has the same table.

/** What is put in a textarea is parsed as text, never as markup. */
const decoder = document.createElement('textarea')

/** The character for one reference, such as `&amp;`, or else the reference as it is. */
export function decodeHTMLStrict(reference: string) {
  decoder.innerHTML = reference
  // Browsers also decode a known prefix, as in `&notable;`, which Markdown leaves alone.
  return decoder.value.length > 1 && decoder.value.endsWith(';') ? reference : decoder.value
}
