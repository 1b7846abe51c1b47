// What a user types or pastes is spelled for tmux in digits alone, so none of it can be read as a command.
import type { TerminalCommand } from '../../schemas/terminal.ts'

/** tmux takes time by the square of a command's words. */
const KEYS_PER_COMMAND = 128

function type(pane: string, bytes: Buffer) {
  return Array.from({ length: Math.ceil(bytes.length / KEYS_PER_COMMAND) }, (_, index) => {
    const hex = bytes.toString('hex', index * KEYS_PER_COMMAND, (index + 1) * KEYS_PER_COMMAND)
    return `send-keys -t ${pane} -H${hex.replace(/../g, ' $&')}`
  })
}

/** Only tmux knows whether the program wants brackets. An escape in the text could close them, and run the rest. */
function paste(pane: string, text: string) {
  const bytes = Buffer.from(text.replaceAll('\0', '').replaceAll('\x1b', '␛').replaceAll('\r\n', '\n'))
  const octal = Array.from(bytes, (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')
  return octal ? [`set-buffer -b paste -- "${octal}"`, `paste-buffer -d -p -b paste -t ${pane}`] : []
}

/** The tmux commands that carry out a client's. */
export function commandsFor(pane: string, command: Exclude<TerminalCommand, { type: 'terminal_drawn' }>): string[] {
  if (command.type === 'terminal_resize') return [`resize-window -t ${pane} -x ${command.cols} -y ${command.rows}`]
  if (command.type === 'terminal_paste') return paste(pane, command.text)
  return type(pane, Buffer.from(command.text, command.binary ? 'latin1' : 'utf8'))
}
