import type { AgentEvent } from '../../../schemas/agent.ts'
import type { Adapter } from '../adapter.ts'
import { attachmentsIn } from '../attachments.ts'
import type { AgentFailure } from '../failure.ts'
import { Conversation } from './conversation.ts'
import type { AcpOptions } from './definition.ts'
import { launch } from './program.ts'

const adapter: Adapter<AcpOptions> = (start, host, options) => {
  let exited = false
  function emit(event: AgentEvent) {
    if (!exited) host.emit(event)
    exited ||= event.type === 'exited'
  }

  const conversation = new Conversation(start, options, emit)
  const launched = launch(options, {
    ...start,
    env: process.env,
    attachments: attachmentsIn(start.folder),
    room: () => host.room(),
    update: (notification) => conversation.update(notification),
    ask: (request, signal) => conversation.ask(request, signal),
    elicit: (request, signal) => conversation.elicit(request, signal),
  })

  const ended = launched
    .then(
      async (program) => {
        try {
          await conversation.open(program, host.needed)
          await program.connection.closed
          return await program.explain()
        } catch (error) {
          return program.explain(error)
        }
      },
      (notStarted: AgentFailure) => notStarted.exit,
    )
    .then((exit) => {
      conversation.returnAll()
      emit(exit)
    })

  return {
    handle: (command) => conversation.handle(command),
    async close() {
      await (await launched.catch(() => undefined))?.close()
      await ended
    },
  }
}

export default adapter
