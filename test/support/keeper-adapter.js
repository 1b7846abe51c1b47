// An adapter that does what its prompt says: the text of a prompt is a JSON list of steps.
import { spawn } from 'node:child_process'
import { appendFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

export default function puppet(start, host, options = {}) {
  const note = (name, text) => appendFileSync(join(start.cwd, name), `${text}\n`)
  const steps = {
    emit: (event) => host.emit(event),
    /** Goes on once the test has made this file. */
    async gate(name) {
      while (!existsSync(join(start.cwd, name))) await sleep(5)
    },
    note: (name) => note(name, ''),
    async flood({ count, size }) {
      for (let index = 0; index < count; index++) {
        await host.room()
        host.emit({ type: 'tool_result', id: String(index), name: 'flood', output: 'x'.repeat(size) })
        note('flooded', index)
      }
    },
    /** Starts a shell in its own process group, with a child that has no environment, and notes both pids. */
    tool() {
      const script = '/usr/bin/env -i /bin/sleep 600 & printf "%s\\n%s\\n" $$ $! >> pids; wait'
      spawn('/bin/sh', ['-c', script], { cwd: start.cwd, detached: true, stdio: 'ignore' })
    },
    /** Runs a script in a process group of its own, as agents run their tools. */
    shell: (script) => void spawn('/bin/sh', ['-c', script], { cwd: start.cwd, detached: true, stdio: 'ignore' }),
    node: (args) =>
      note('node', spawn(process.execPath, args, { cwd: start.cwd, detached: true, stdio: 'inherit' }).pid),
    log: (text) => console.error(text),
    freeze() {
      note('frozen', '')
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
    },
    fail(message) {
      throw new Error(message)
    },
  }

  async function perform(script) {
    for (const [[name, argument]] of script.map(Object.entries)) await steps[name](argument)
  }

  note('keeper', process.pid)
  perform([...(options.before ?? []), { emit: { type: 'ready', controls: {} } }])
  return {
    handle(command) {
      note('commands', command.messageId ?? command.type)
      if (command.type === 'configure') throw new Error('no such mode')
      if (command.type !== 'prompt') return
      host.emit({ type: 'taken', messageId: command.messageId })
      perform(JSON.parse(command.text))
    },
    close: async () => note('closed', ''),
  }
}
