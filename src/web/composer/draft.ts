import { signal, type Signal } from '@preact/signals'
import type { Upload } from '../../client/index.ts'
import { database } from '../offline/database.ts'
import type { KeyValueStore } from '../offline/key-value-store.ts'

/** A subscriber is called at once with the first value, which must not replace the saved files. */
const NOT_LOADED: Upload[] = []

/** An unsent message. It survives a reload. */
export class Draft {
  readonly text: Signal<string>
  readonly files = signal(NOT_LOADED)

  constructor(stored: KeyValueStore, serverUrl: string, sessionId: string) {
    const key = `draft/${sessionId}`
    this.text = signal(stored.get<string>(key) ?? '')
    this.text.subscribe((text) => stored.set(key, text || undefined))

    const filesKey = `${serverUrl} ${key}`
    // untranslated: for the console
    const warn = (error: unknown) => console.warn('Attachments will not survive a reload.', error)
    this.files.subscribe((files) => {
      if (files === NOT_LOADED) return
      ;(files.length ? database.set(filesKey, files) : database.delete(filesKey)).catch(warn)
    })
    database.get(filesKey).then((saved) => saved && this.attach(saved as Upload[]), warn)
  }

  /** Adds a paragraph, such as a quotation, after what is there. */
  append(text: string) {
    this.text.value = [this.text.value.trimEnd(), text].filter(Boolean).join('\n\n')
  }

  attach(files: Upload[]) {
    this.files.value = [...this.files.value, ...files]
  }

  clear() {
    this.text.value = ''
    this.files.value = []
  }
}
