import type { FastifyBaseLogger } from 'fastify'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Session } from '../../schemas/session.ts'
import { TerminalCommand, type TerminalQuery } from '../../schemas/terminal.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { asRefusal } from '../../lib/refusal.ts'
import { commandParser, parseFrame, type Peer } from '../sockets/index.ts'
import { oneLine } from '../../lib/text.ts'
import { Control } from './control.ts'
import { Feed } from './feed.ts'
import { TIMEOUT_MS, type Shells } from './shells.ts'

// What a user types or pastes is spelled for tmux in digits alone, so none of it can be read as a command.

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
function commandsFor(pane: string, command: Exclude<TerminalCommand, { type: 'terminal_drawn' }>): string[] {
  if (command.type === 'terminal_resize') return [`resize-window -t ${pane} -x ${command.cols} -y ${command.rows}`]
  if (command.type === 'terminal_paste') return paste(pane, command.text)
  return type(pane, Buffer.from(command.text, command.binary ? 'latin1' : 'utf8'))
}

/** Past this many frames that tmux has not dealt with, the socket is not read. */
const MAX_PENDING = 16

/** Waits for the first of these, but not for ever on a tmux that hangs. */
const raceWithTimeout = (...ends: Promise<unknown>[]) =>
  Promise.race([...ends, sleep(TIMEOUT_MS, undefined, { ref: false })])

const parseCommand = commandParser(TerminalCommand)

export interface Attaching {
  shells: Shells
  session: Session
  /** Its socket is paused. */
  peer: Peer
  size: TerminalQuery
  log: FastifyBaseLogger
}

function takeCommands({ peer, log }: Attaching, control: Control, feed: Feed) {
  let pending = 0
  function take(command: TerminalCommand) {
    if (command.type === 'terminal_drawn') return feed.drawn(command.mark)
    const commands = commandsFor(control.pane, command)
    if (commands.length === 0) return
    if (++pending === MAX_PENDING) peer.ws.pause()
    control.run(commands, () => pending-- === MAX_PENDING && peer.ws.resume())
  }
  peer.ws.on('message', (data: Buffer, isBinary) => {
    try {
      // A socket that the server has begun to close, for a revoked device too, can still deliver frames.
      if (peer.open) take(parseCommand(parseFrame(data, isBinary)))
    } catch (error) {
      const { code, message } = asRefusal(error, log)
      if (!peer.full) peer.send({ type: 'error', code, message })
    }
  })
  peer.ws.resume()
  return take
}

/** Ends the socket for good, and says why. */
export function refuse(peer: Peer, { code, message }: { code: string; message: string }) {
  peer.send({ type: 'error', code, message })
  peer.ws.resume()
  peer.close(code === 'session_not_found' ? CLOSE_CODES.sessionDeleted : CLOSE_CODES.noShell, code)
}

/** Joins a socket to the session's shell, through a tmux client of its own. Resolves when that client has gone. */
export async function attach(attaching: Attaching) {
  const { shells, session, peer, size } = attaching
  const left = new Promise((done) => peer.ws.on('close', done))

  const control = await shells.serially(session.id, async () => {
    if (!peer.open) return undefined
    const control = new Control(shells.launch(session, size))
    control.on('attached', () => {
      const feed = new Feed(control, peer)
      const take = takeCommands(attaching, control, feed)
      if (size.cols && size.rows) take({ type: 'terminal_resize', cols: size.cols, rows: size.rows })
      void feed.restore()
    })
    await raceWithTimeout(once(control, 'attached'), control.closed)
    return control
  })
  if (!control) return

  if (control.pane) await Promise.race([left, control.closed])
  await shells.serially(session.id, async () => {
    // The keys that were typed last are still delivered.
    if (control.pane) await raceWithTimeout(control.ask('display -p done'), control.closed)
    control.close()
    await raceWithTimeout(control.closed)
  })

  if (!peer.open) return
  if (await shells.runs(session.id)) peer.close(CLOSE_CODES.serverError, 'Attach again')
  else if (control.pane || !control.complaint) refuse(peer, { code: 'shell_ended', message: 'The shell has ended.' })
  else refuse(peer, { code: 'tmux_failed', message: `tmux failed: ${oneLine(control.complaint, 500)}` })
}
