// The keeper process. Everything that it imports stays in memory beside each agent, so it imports little.
import { exited } from '../../lib/notices.ts'
import { messageOf } from '../../lib/text.ts'
import { keeperFiles } from './files.ts'
import { Keeper } from './process/keeper.ts'

const keeper = new Keeper(keeperFiles(process.argv[2]!))

// Its stderr is a file, and the disk can be full.
process.stderr.on('error', () => {})
process.on('uncaughtException', (error) => {
  console.error(error)
  keeper.fail(exited('agent_failed', { detail: messageOf(error) }))
})
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
  process.on(signal, () => keeper.fail(exited('keeper_stopped', { signal })))
}

await keeper.run().catch((error: unknown) => {
  // With no socket, the log is the only way to tell the server.
  console.error(messageOf(error))
  process.exit(1)
})
