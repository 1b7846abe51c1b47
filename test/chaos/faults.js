import { statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { keepersOf, limitFiles, signal } from './processes.js'

const anyKeeper = ({ server }, random) => random.pick(keepersOf(server.data))
const theServer = (world) => world.up && world.server
const anyLink = ({ up, users }, random) => up && random.pick(users.filter(({ proxy }) => proxy.open > 0))?.proxy

function killKeeper(world, keeper) {
  world.killedKeepers.push(keeper)
  signal(keeper.pid, 'SIGKILL')
}

async function restart(world, random, how, meanwhile) {
  world.up = false
  const stopped = world.server.stop(how)
  meanwhile?.()
  await stopped
  await random.pause(300)
  await world.server.start()
  world.up = true
}

async function freeze({ pid }, _, random) {
  signal(pid, 'SIGSTOP')
  await random.pause(600)
  signal(pid, 'SIGCONT')
}

async function fillDisk(pid, bytes, random) {
  limitFiles(pid, bytes)
  await sleep(100 + random.below(700))
  limitFiles(pid, 'unlimited')
}

/** The commands that are newest are the likeliest to be still on their way. */
const anyCommand = ({ up, wire }, random) =>
  up && random.pick([...wire.commands.values()].slice(random.pick([0, -1, -5])))

/**
 * `share` is how many of each are in a deck. `aim` finds something to strike, and is asked until it does.
 * `strike` resolves when the fault is over; the next ones do not wait for that.
 */
const FAULTS = {
  'server killed': { share: 2, aim: theServer, strike: (_, world, random) => restart(world, random, 'SIGKILL') },
  'server restarted': { share: 1, aim: theServer, strike: (_, world, random) => restart(world, random, 'SIGTERM') },
  'server and keepers killed': {
    share: 1,
    aim: theServer,
    strike: ({ data }, world, random) =>
      restart(world, random, 'SIGKILL', () => keepersOf(data).forEach((keeper) => killKeeper(world, keeper))),
  },
  'server frozen': { share: 1, aim: theServer, strike: freeze },
  'keeper killed': { share: 3, aim: anyKeeper, strike: (keeper, world) => killKeeper(world, keeper) },
  'keeper frozen': { share: 2, aim: anyKeeper, strike: freeze },
  'agent killed': {
    share: 3,
    aim: ({ agents }, random) => random.pick(agents.filter(({ alive }) => alive)),
    strike: (agent) => agent.kill(),
  },
  'link cut': { share: 3, aim: anyLink, strike: (proxy) => proxy.cut() },
  'link cut in mid-frame': {
    share: 3,
    aim: anyLink,
    strike: (proxy, _, random) => proxy.cutAfter(1 + random.below(3000)),
  },
  'link stalled': {
    share: 3,
    aim: anyLink,
    async strike(proxy, _, random) {
      proxy.stall()
      await random.pause(1000)
      proxy.restore()
    },
  },
  'link silent': {
    share: 3,
    aim: anyLink,
    strike: (proxy, _, random) => proxy.silence(...random.pick([['up'], ['down'], ['up', 'down']])),
  },
  'page reloaded': {
    share: 2,
    aim: ({ users }, random) => random.pick(users.filter(({ chats }) => chats.length > 0)),
    async strike(device) {
      device.chats = []
      await device.client.close()
      device.open()
    },
  },
  'command repeated': {
    share: 6,
    aim: anyCommand,
    strike({ session, command }, { server, wire }) {
      const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' }
      const init = { method: 'POST', headers, body: JSON.stringify(command) }
      return Promise.allSettled([1, 2].map(() => wire.fetch(`${server.url}/v1/sessions/${session}/commands`, init)))
    },
  },
  "server's writes fail": {
    share: 3,
    aim: theServer,
    strike({ pid, data }, _, random) {
      // A limit just past the end of the write-ahead log tears a commit in half.
      const torn = statSync(join(data, 'holdfast.db-wal')).size + random.below(20_000)
      return fillDisk(pid, random.pick([0, 0, torn]), random)
    },
  },
  "keeper's writes fail": { share: 2, aim: anyKeeper, strike: ({ pid }, _, random) => fillDisk(pid, 0, random) },
}

export const KINDS = Object.keys(FAULTS)
const DECK = KINDS.flatMap((kind) => Array(FAULTS[kind].share).fill(kind))
/** A run of this many faults has every kind. */
export const DECK_SIZE = DECK.length

/** Deals faults from shuffled decks, and resolves when the last is over. */
export async function inflict(world, count, randomFor, onFault) {
  const underWay = []
  const order = randomFor('order')
  for (let dealt = 0, deck = []; dealt < count; dealt++) {
    if (deck.length === 0) deck = order.shuffle(DECK)
    const kind = deck.pop()
    const { aim, strike } = FAULTS[kind]
    const random = randomFor('fault', dealt)
    await order.pause(300)
    const target = await world.expect(5, `work to strike with "${kind}"`, () => world.failure || aim(world, random))
    if (!target || world.failure) break
    underWay.push((async () => strike(target, world, random))().catch((error) => (world.failure ??= error)))
    onFault(kind)
  }
  await Promise.all(underWay)
  if (world.failure) throw world.failure
}
