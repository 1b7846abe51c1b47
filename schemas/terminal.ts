import { Type, type Static } from '@sinclair/typebox'
import { DeviceAdded, ErrorFrame, Ping } from './frames.ts'
import { TERMINAL_LIMITS } from './limits.ts'
import { optionalFlag, tagged } from './shapes.ts'

const size = {
  cols: Type.Integer({ minimum: 2, maximum: TERMINAL_LIMITS.cols }),
  rows: Type.Integer({ minimum: 1, maximum: TERMINAL_LIMITS.rows }),
}
const text = Type.String({ maxLength: TERMINAL_LIMITS.input })
const mark = Type.Integer({ minimum: 0, description: 'Grows with each frame. Return it in `terminal_drawn`' })

export const TerminalQuery = Type.Partial(Type.Object(size))
export type TerminalQuery = Static<typeof TerminalQuery>

export const TerminalScreen = tagged('terminal_screen', 'A part of a picture that replaces all that is shown', {
  cols: Type.Integer(),
  rows: Type.Integer(),
  text: Type.String({ description: 'Joined, the parts reset an xterm of this size and draw the picture' }),
  last: Type.Boolean(),
  mark,
})

export const TerminalOutput = tagged('terminal_output', 'What the shell has written since', {
  text: Type.String(),
  mark,
})

export const TerminalFrame = Type.Union([TerminalScreen, TerminalOutput, ErrorFrame, Ping, DeviceAdded], {
  title: 'TerminalFrame',
  description: "What a terminal's socket sends",
})
export type TerminalFrame = Static<typeof TerminalFrame>

export const TerminalCommand = Type.Union(
  [
    tagged('terminal_input', 'Keys, as an xterm sends them', {
      text,
      binary: optionalFlag('Each character is one byte, rather than UTF-8'),
    }),
    tagged('terminal_paste', 'Pasted text. It is bracketed if the program has asked for that', { text }),
    tagged('terminal_resize', 'Sets the size, for every device', size),
    tagged('terminal_drawn', 'All up to this mark is on screen. Without it, the output stops coming', { mark }),
  ],
  { title: 'TerminalCommand', description: "What a terminal's socket takes" },
)
export type TerminalCommand = Static<typeof TerminalCommand>
