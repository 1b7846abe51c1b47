// The least that counts as a server: it starts a puppet, prints its events, and runs until it is killed.
import { keeperRunner } from '#src/keeper/link/runner.js'

const { options, id, cwd, command } = JSON.parse(process.argv[2])
const link = keeperRunner(options).start(id, 'puppet', { cwd, trusted: false })
link.send('c1', command)
for await (const { events } of link.output) for (const event of events) console.log(JSON.stringify(event))
