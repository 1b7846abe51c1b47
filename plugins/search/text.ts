import { MAX_SEARCH_LENGTH } from '../../schemas/limits.ts'

/** Text is indexed in passages, so that a match in a huge event is as cheap to show as any other. */
const PASSAGE_LENGTH = 2048

/** `replace` takes memory for each match, so a text of millions of lines is taken in pieces. None ends inside a gap. */
const PIECES = /[^]{1,32768}[\s\p{Cc}]*/gu
const GAPS = /[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/u

/** One line, in the one form that is stored, shown and compared. */
export const tidy = (text: string) =>
  text
    .replace(PIECES, (piece) => piece.split(GAPS).join(' '))
    .trim()
    .toWellFormed()
    .normalize()

/** The nearest place to cut that is not inside a surrogate pair. */
export const wholeAt = (text: string, at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at)

/** They overlap by the length of the longest query, so that every match lies whole within one. */
export function passagesOf(text: string): string[] {
  const passages = []
  for (let start = 0, end = 0; end < text.length; start = end - MAX_SEARCH_LENGTH) {
    end = start + PASSAGE_LENGTH + MAX_SEARCH_LENGTH
    passages.push(text.slice(wholeAt(text, start), wholeAt(text, end)))
  }
  return passages
}

export const isAscii = (text: string) => Buffer.byteLength(text) === text.length

const folded = new Map<string, string>()

function foldCharacter(character: string) {
  let plain = folded.get(character)
  if (plain === undefined) {
    // The way through upper case turns ß into ss, and ς into σ.
    const bare = character.normalize('NFKD').replace(/[\u0300-\u036f]/g, '')
    folded.set(character, (plain = bare.normalize().toUpperCase().toLowerCase()))
  }
  return plain
}

/** Without case, accents and width. Each character is folded by itself, so a match can be traced back. */
export const fold = (text: string) =>
  isAscii(text) ? text.toLowerCase() : text.toLowerCase().replace(/[^ -~]/gu, foldCharacter)
