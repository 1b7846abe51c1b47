import { randomUUID } from 'node:crypto'
import type { Adapter } from '../adapter.ts'
import { demo } from './definition.ts'
import { scriptFor } from './scripts.ts'
import { Stage, type Memory } from './stage.ts'

const adapter: Adapter = (start, host) => {
  const memory: Memory = { mode: start.mode ?? 'default', testsAllowed: false }
  let stage: Stage | undefined
  let playing = Promise.resolve()

  async function play(turn: Stage, message: string) {
    let reason: 'done' | 'error' | 'interrupted'
    try {
      reason = (await scriptFor(message, memory.mode)(turn, message)) ?? 'done'
      while (turn.hasSteers) await turn.takeSteers()
    } catch (error) {
      if (!turn.stopped) throw error
      reason = 'interrupted'
    }
    stage = undefined
    // Returns a steer that came after Stop.
    turn.stop()
    host.emit({ type: 'turn_end', reason })
  }

  queueMicrotask(() => {
    host.emit({ type: 'ready', controls: demo.controls })
    host.emit({ type: 'identified', agentSessionId: start.resume ?? randomUUID() })
  })

  return {
    handle(command) {
      switch (command.type) {
        case 'prompt':
          if (stage) return stage.steer(command)
          stage = new Stage(host, memory)
          host.emit({ type: 'taken', messageId: command.messageId })
          playing = play(stage, command.text)
          return
        case 'withdraw':
          return stage?.withdraw(command.messageId)
        case 'answer':
          return stage?.answer(command)
        case 'interrupt':
          return stage?.stop()
        case 'configure':
          memory.mode = command.mode ?? memory.mode
          return
        case 'stop_task':
        case 'reconnect_mcp':
          // It has neither background tasks nor MCP servers.
          return
        default:
          command satisfies never
      }
    },
    close() {
      stage?.stop()
      return playing
    },
  }
}

export default adapter
