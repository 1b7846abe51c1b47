// `holdfast serve`, with one change. Two hundred keeper processes would take all of a small machine's CPU, so the
// producer listens for each session as its keeper would, and the server links to that instead of starting one.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { keeperFiles } from '#src/keeper/files.js'
import { KeeperLink } from '#src/keeper/link/link.js'
import { serve } from '#bundle/serve.js'

const [data, port] = process.argv.slice(2)
const app = await serve({ data, port, maxAgents: '1000' })

app.agentRunner.start = (id, _agent, { cwd }) => {
  const files = keeperFiles(join(data, 'keepers', `${id}.json`))
  writeFileSync(files.record, JSON.stringify({ address: join(cwd, 'keeper'), secret: '', build: '' }))
  return new KeeperLink({ files, build: '' })
}
