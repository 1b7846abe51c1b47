/** False for a pipe, a dumb terminal and NO_COLOR. */
export const coloured = process.stdout.isTTY && process.stdout.hasColors()

const style = (on: number, off: number) => (text: string) =>
  coloured && text ? `\x1b[${on}m${text}\x1b[${off}m` : text

export const bold = style(1, 22)
export const dim = style(2, 22)
export const italic = style(3, 23)
export const red = style(31, 39)
export const green = style(32, 39)
export const yellow = style(33, 39)
export const cyan = style(36, 39)
export const plain = (text: string) => text
