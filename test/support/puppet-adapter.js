// The keeper's half of the puppet: it passes commands to the test, and says whatever the test says.
import { spawn } from 'node:child_process'
import { connect } from 'node:net'
import { readLines, writeLine } from './lines.js'

export default function puppet(start, host, { port }) {
  const socket = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {})
  // Like an agent's tool, it has a process group of its own.
  const child = spawn('sleep', ['3600'], { detached: true, stdio: 'ignore' })
  writeLine(socket, { start, keeperPid: process.pid, childPid: child.pid, env: process.env })

  void (async () => {
    for await (const events of readLines(socket)) {
      for (const event of events) host.emit(event)
      await host.room()
    }
    host.emit({ type: 'exited', code: 'agent_exited', text: 'The puppet is gone.' })
  })()

  return { handle: (command) => writeLine(socket, command), close: async () => void socket.destroy() }
}
