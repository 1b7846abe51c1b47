interface ServerWords {
  text?: (english: string, code?: string) => string
  notice?: (notice: { code?: string; values?: object }) => string | undefined
}

/** What translates the server's English. The app loads it with a language, so in English it stays empty. */
export const serverWords: ServerWords = {}

/** An error's message, or a label that the server gave, in the reader's language if it is known. */
export const serverText = (english: string, code?: string) => serverWords.text?.(english, code) ?? english

/** A mode, a model or an effort, with its label and description in the reader's language if they are Holdfast's own. */
export const translateChoice = <Choice extends { label: string; description?: string }>(choice: Choice): Choice => ({
  ...choice,
  label: serverText(choice.label, 'choice'),
  description: choice.description && serverText(choice.description, 'choice'),
})
