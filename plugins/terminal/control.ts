import { spawn, type ChildProcess } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import type { Duplex } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import type { Launch } from './shells.ts'

/**
 * A tmux client whose output can no longer be written never exits, and holds up the shell. So `sh` kills it when its
 * own input closes, which also happens if this process is killed. tmux takes its commands from descriptor 3.
 */
const WATCHED = 'tmux -C "$@" <&3 3<&- & exec >&- 2>&- 3<&-; read _; kill -9 $!; wait'

/** Undoes tmux's `\ooo`, in a string that has one byte to a character. */
export const unescape = (escaped: string) =>
  escaped.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)))

type OnReply = (lines: string[]) => void

/** One client of tmux's control mode: lines of commands in, their replies and the shell's output out, in one order. */
export class Control extends EventEmitter<{ attached: []; output: [text: string]; resized: [size: string] }> {
  /** tmux's own id for the shell's pane. Empty until `attached`. */
  pane = ''
  /** What tmux said was wrong. */
  complaint = ''
  readonly closed: Promise<unknown>
  readonly #child: ChildProcess
  readonly #commands: Duplex
  readonly #decoder = new StringDecoder()
  readonly #waiting: OnReply[] = []
  #unended = ''
  #reply: { guard: string; lines: string[] } | undefined

  constructor({ args, cwd, env }: Launch) {
    super()
    const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', ...args], {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    })
    this.#child = child
    this.closed = once(child, 'close').catch((error: Error) => (this.complaint = error.message))
    this.#commands = child.stdio[3] as Duplex
    this.#commands.on('error', () => this.close()).resume()
    child.stderr.on('data', (said: Buffer) => (this.complaint = said.toString()))
    child.stdout.setEncoding('latin1').on('data', (chunk: string) => this.#read(chunk))
    child.stdout.on('end', () => this.close())
  }

  /**
   * Runs the commands with no output of the shell's between them. `onReplies` gets the lines of each, one byte to a
   * character, before any later output is emitted: a promise would come too late for that.
   */
  run(commands: string[], onReplies?: (replies: string[][]) => void) {
    const replies: string[][] = []
    const collect: OnReply = (lines) => replies.push(lines) === commands.length && onReplies?.(replies)
    this.#waiting.push(...commands.map(() => collect))
    this.#commands.write(`${commands.join(' ; ')}\n`)
  }

  ask(command: string) {
    return new Promise<string>((done) => this.run([command], (replies) => done(replies.flat().join('\n'))))
  }

  /** The shell goes on. */
  close() {
    this.#child.stdin?.destroy()
  }

  #read(chunk: string) {
    const lines = chunk.split('\n')
    lines[0] = this.#unended + lines[0]
    this.#unended = lines.pop() ?? ''
    for (const line of lines) this.#take(line)
  }

  #take(line: string) {
    if (!this.#reply) return this.#notice(line)
    const { guard, lines } = this.#reply
    if (line !== `%end ${guard}` && line !== `%error ${guard}`) return void lines.push(line)
    this.#reply = undefined
    if (line.startsWith('%error')) {
      this.complaint = lines.join(' ')
      this.close()
    }
    // Replies to the command line's own commands end in 0.
    else if (guard.endsWith(' 1')) this.#waiting.shift()?.(lines)
  }

  #notice(line: string) {
    const output = `%output ${this.pane} `
    if (line.startsWith(output)) {
      this.emit('output', this.#decoder.write(Buffer.from(unescape(line.slice(output.length)), 'latin1')))
    } else if (line.startsWith('%begin ')) this.#reply = { guard: line.slice('%begin '.length), lines: [] }
    else if (line.startsWith('%layout-change ')) this.emit('resized', /,(\d+x\d+),/.exec(line)?.[1] ?? '')
    else if (line.startsWith('%session-changed ') && !this.pane) {
      void this.ask("display -p '#{pane_id}'").then((pane) => {
        this.pane = `%${Number(pane.slice(1))}`
        this.emit('attached')
      })
    }
  }
}
