interface ServerWords {
  error?: (code: string, message: string) => string
  notice?: (notice: { code?: string; values?: object }) => string | undefined
}

/** What translates the server's English. It is loaded with a language, so in English it stays empty. */
export const serverWords: ServerWords = {}
