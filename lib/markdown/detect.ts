/**
 * Whether a notice is written in Markdown. Most are a program's plain words, whose paths and indentation would suffer
 * from being read as that.
 */
export const isMarkdown = (text: string) =>
  /`[^`\n]+`|(?<![\w/*])\*\*[^\s*/][^*\n]*\*\*|\]\(https?:|^(#{1,6} |```|\|.*\|$)/m.test(text)

/** False if parsing a text as Markdown would change nothing but its white space. */
export const hasMarks = (text: string) => /[\\`*_~[<>&|#$]|^[ \t]*([-+=]|\d+[.)])/m.test(text)
