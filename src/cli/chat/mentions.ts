import { typedMention, withMention } from '../../../lib/mentions.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { FileList } from '../../client/index.ts'
import { ignore } from '../../client/platform.ts'
import type { Editor } from './editor.ts'
import type { KeyPress } from './terminal.ts'

const MOST_OFFERED = 6

/** Offers files while an `@` is typed. Up and Down choose one, and Tab takes it. */
export class Mentions {
  readonly #editor: Editor
  readonly #find: (typed: string) => Promise<FileList>
  readonly #onChange: () => void
  #typed: string | undefined
  #paths: string[] = []
  #chosen = 0

  constructor(editor: Editor, find: (typed: string) => Promise<FileList>, onChange: () => void) {
    this.#editor = editor
    this.#find = find
    this.#onChange = onChange
  }

  get rows() {
    return this.#paths.map((path, index) => `${index === this.#chosen ? '›' : ' '} ${safeLine(path)}`)
  }

  /** Call it after each edit. */
  update() {
    const typed = typedMention(this.#editor.beforeCursor)
    if (typed === this.#typed) return
    this.#typed = typed
    if (typed === undefined) return void (this.#paths = [])
    this.#find(typed).then(({ files }) => {
      if (typed !== this.#typed) return
      this.#paths = files.slice(0, MOST_OFFERED).map(({ path }) => path)
      this.#chosen = 0
      this.#onChange()
    }, ignore)
  }

  /** True if the key was used. */
  handle({ name }: KeyPress) {
    const { length } = this.#paths
    if (length === 0) return false
    if (name === 'tab') this.#editor.beforeCursor = withMention(this.#editor.beforeCursor, this.#paths[this.#chosen]!)
    else if (name === 'escape') this.#paths = []
    else if (name === 'up' || name === 'down')
      this.#chosen = (this.#chosen + length + (name === 'up' ? -1 : 1)) % length
    else return false
    this.update()
    return true
  }
}
