// npm run chaos -- [--seed N] [--faults N] [--fleet]
import { randomInt } from 'node:crypto'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { check, PROMISES } from './check.js'
import { FleetWorld } from './fleet-world.js'
import { runChaos, World } from './world.js'

function whole(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

const { seed, faults, fleet } = new Command('npm run chaos --')
  .description(
    'Strikes a real server with faults, and checks its promises from outside. Needs Linux, util-linux and user namespaces.',
  )
  .option('--seed <n>', "fixes the order of the faults and each actor's choices", whole, randomInt(1e6))
  .option('--faults <n>', 'how many', whole, 1000)
  .option('--fleet', 'three servers on one PostgreSQL, which is struck too')
  .parse()
  .opts()

const interruption = new AbortController()
process.once('SIGINT', () => interruption.abort(new Error('Interrupted')))

console.log(`Seed ${seed}, ${faults} faults`)
function onFault(count) {
  interruption.signal.throwIfAborted()
  if (count % 100 === 0) console.log(`${count} after ${process.uptime().toFixed(0)} s`)
}
const world = fleet ? new FleetWorld() : new World()
const evidence = await runChaos(world, { seed, faults, onFault })

const log = evidence.sessions.flatMap((session) => session.log)
const count = (type) => log.filter((event) => event.type === type).length
const sum = (field) => evidence.sessions.flatMap((session) => session[field]).length
console.table(
  Object.fromEntries(
    Object.keys(world.faults).map((kind) => [kind, evidence.faults.filter((each) => each === kind).length]),
  ),
)
console.log(
  `${log.length} events, ${sum('written')} messages, ${count('turn_end')} turns, ${count('approval_request')} cards,`,
  `${sum('runs')} agents, ${sum('connections')} connections. The server's peak: ${evidence.peakMb.toFixed(0)} MB.`,
)
if (fleet) console.log(`${sum('deferred')} commands were acknowledged while their machine was away.`)

const findings = check(evidence)
for (const [promise, name] of Object.entries(PROMISES)) {
  const broken = findings.filter((finding) => finding.promise === Number(promise))
  console.log(`${name}: ${broken.length > 0 ? `BROKEN (${broken.length})` : 'kept'}`)
  for (const { text } of broken.slice(0, 10)) console.log(`  ${text}`)
}
if (findings.length > 0) {
  const file = join(mkdtempSync(join(tmpdir(), 'holdfast-chaos-')), 'evidence.json')
  writeFileSync(file, JSON.stringify(evidence))
  console.log(`The evidence is in ${file}`)
  process.exitCode = 1
}
