import { clip, table, type Column } from '../text/layout.ts'
import { headingRows } from '../text/requests.ts'
import { cyan, dim } from '../text/style.ts'
import { Editor } from './editor.ts'
import { Terminal, type KeyPress } from './terminal.ts'

const MOST_ROWS = 12

export interface Menu<Choice> {
  title: string
  choices: Choice[]
  /** What typing is matched against. */
  words(choice: Choice): string
  /** The columns for the choices that are on screen. Their headings are not shown. */
  columns(shown: Choice[]): Column<Choice>[]
}

/** Lets the user choose with the arrows, or by typing. Resolves with nothing if they would rather not. */
export function pick<Choice>(menu: Menu<Choice>): Promise<Choice | undefined> {
  const filter = new Editor()
  let matching = menu.choices
  let at = 0

  return new Promise((resolve) => {
    function draw() {
      const { width, height } = terminal
      const most = Math.max(1, Math.min(MOST_ROWS, height - 5))
      const top = Math.floor(at / most) * most
      const shown = matching.slice(top, top + most)
      const rows = table(menu.columns(shown), shown, width - 2)
        .slice(1)
        .map((row, index) => clip(`${top + index === at ? cyan('›') : ' '} ${row}`, width))
      const above = [...headingRows(menu.title, width), ...(rows.length > 0 ? rows : [dim('  Nothing matches.')]), '']
      const more = matching.length > most ? `${at + 1} of ${matching.length} · ` : ''
      const input = filter.frame(' ', width, 1, `${more}↑↓ and Enter, or type to filter`)
      terminal.draw([], { rows: [...above, ...input.rows], cursor: { ...input.cursor, row: above.length } })
    }

    function finish(choice?: Choice) {
      terminal.close()
      resolve(choice)
    }

    function onPress(press: KeyPress) {
      if (['escape', 'ctrl-c', 'ctrl-d'].includes(press.name)) return finish()
      if (press.name === 'return' || press.name === 'enter')
        return matching.length > 0 ? finish(matching[at]) : undefined
      const step = { up: -1, 'ctrl-p': -1, down: 1, 'ctrl-n': 1, pageup: -MOST_ROWS, pagedown: MOST_ROWS }[press.name]
      if (step) at = Math.max(0, Math.min(matching.length - 1, at + step))
      else if (filter.handle(press)) {
        const wanted = filter.text.toLowerCase().split(/\s+/)
        matching = menu.choices.filter((choice) =>
          wanted.every((word) => menu.words(choice).toLowerCase().includes(word)),
        )
        at = 0
      }
      draw()
    }

    const terminal = new Terminal(onPress, draw)
    draw()
  })
}
