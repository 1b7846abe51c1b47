import type { Upload } from '../../client/index.ts'
import { database } from '../offline/database.ts'
import type { Notes } from '../offline/notes.ts'
import { Cell } from '../ui/store.ts'

/** An unsent message. It survives a reload. */
export class Draft {
  readonly text: Cell<string>
  readonly files = new Cell<Upload[]>([])

  constructor(notes: Notes, serverUrl: string, sessionId: string) {
    const key = `draft/${sessionId}`
    this.text = new Cell(notes.get<string>(key) ?? '')
    this.text.subscribe(() => notes.set(key, this.text.value || undefined))

    const filesKey = `${serverUrl} ${key}`
    const warn = (error: unknown) => console.warn('Attachments will not survive a reload.', error)
    this.files.subscribe(() => {
      const files = this.files.value
      ;(files.length ? database.set(filesKey, files) : database.delete(filesKey)).catch(warn)
    })
    database.get(filesKey).then((saved) => saved && this.attach(saved as Upload[]), warn)
  }

  /** Adds a paragraph, such as a quotation, after what is there. */
  append(text: string) {
    this.text.set([this.text.value.trimEnd(), text].filter(Boolean).join('\n\n'))
  }

  attach(files: Upload[]) {
    this.files.set([...this.files.value, ...files])
  }

  clear() {
    this.text.set('')
    this.files.set([])
  }
}
