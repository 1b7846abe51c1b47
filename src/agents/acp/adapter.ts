import type { AgentEvent } from '../../../schemas/agent.ts'
import type { Adapter } from '../adapter.ts'
import { attachmentsIn } from '../attachments.ts'
import { Conversation } from './conversation.ts'
import type { AcpOptions } from './definition.ts'
import type { Failure } from './failures.ts'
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
          await conversation.open(program)
          await program.connection.closed
          return await program.failure()
        } catch (error) {
          return program.failure(error)
        }
      },
      (missing: Failure) => missing,
    )
    .then(({ code, message }) => {
      conversation.returnAll()
      emit({ type: 'exited', code, text: message })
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
