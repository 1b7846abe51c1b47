// xterm.js writes <style> elements and style attributes, which the content security policy blocks. The policy does
// allow the CSS object model, so xterm.js is given elements that use it.
import css from '@xterm/xterm/css/xterm.css?inline'

const create = document.createElement.bind(document)

/** Call it before a terminal is opened, and what it returns once that is disposed of. One at a time. */
export function styleWithinPolicy() {
  const sheets: CSSStyleSheet[] = []

  function adopt() {
    const sheet = new CSSStyleSheet()
    sheets.push(sheet)
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet]
    return (text: string) => sheet.replaceSync(text)
  }

  function createElement(tag: string) {
    if (tag === 'style') return Object.defineProperty(create('template'), 'textContent', { set: adopt() })
    const element = create(tag)
    if (tag !== 'span') return element
    element.setAttribute = (name, value) => {
      if (name === 'style') element.style.cssText = value
      else Element.prototype.setAttribute.call(element, name, value)
    }
    return element
  }

  adopt()(css)
  // Not the option `documentOverride`, which xterm.js ignores for its rows and its scroll bar.
  Object.assign(document, { createElement })
  return () => {
    Reflect.deleteProperty(document, 'createElement')
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet))
  }
}
