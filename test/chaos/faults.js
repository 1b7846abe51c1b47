import { spawnSync } from 'node:child_process'
import { statfsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../support/wait.js'
import { backUp, deleteInMidTurn } from './housekeeping.js'
import { claudesOf, hasFileLimit, keepersOf, limitFilesUnlessGone, processesOf, signal } from './processes.js'

export const DISK_MB = 4096

const anyKeeper = ({ servers }, random) =>
  random.pick(servers.flatMap(({ data }) => keepersOf(data).map((keeper) => ({ ...keeper, data }))))
export const anyServer = ({ servers }, random) => random.pick(servers.filter(({ up }) => up))
const anyLink = ({ users }, random) => random.pick(users.filter(({ proxy }) => proxy.open > 0))?.proxy

function killKeeper(world, keeper) {
  world.killedKeepers.push(keeper)
  signal(keeper.pid, 'SIGKILL')
}

export async function restart(server, random, how, meanwhile) {
  server.up = false
  const { child } = server
  void server.stop(how)
  const stopped = until(() => child.exitCode !== null || child.signalCode, `the server to end on ${how}`, 60_000)
  await Promise.all([stopped, meanwhile?.(stopped)])
  await random.pause(300)
  await server.start()
  server.up = true
}

async function freeze({ pid }, _, random) {
  signal(pid, 'SIGSTOP')
  await random.pause(600)
  signal(pid, 'SIGCONT')
}

async function failWrites({ pid, data }, bytes, random) {
  limitFilesUnlessGone(pid, bytes)
  await sleep(100 + random.below(700))
  limitFilesUnlessGone(pid, 'unlimited')
  // What it started meanwhile has inherited the limit.
  for (let limited; (limited = processesOf(data).filter(hasFileLimit)).length > 0;)
    for (const each of limited) limitFilesUnlessGone(each.pid, 'unlimited')
}

/** The disk is shrunk to little more than it holds, which is much quicker than filling all of it. */
async function fillDisk(server, _, random) {
  const { disk } = server
  const [nsenter, ...inside] = disk.under
  const resize = (size) =>
    spawnSync(nsenter, [...inside, 'mount', '-o', `remount,size=${size}`, '--options-source=disable', disk.path])
      .status === 0
  const used = () => {
    const { blocks, bfree, bsize } = statfsSync(disk.outside(disk.path))
    return (blocks - bfree) * bsize
  }
  server.diskFull = true
  await until(() => resize(used() + 2 ** 20), 'the disk to shrink')
  disk.fill()
  await sleep(300 + random.below(2000))
  disk.free()
  await until(() => resize(`${DISK_MB}m`), 'the disk to grow')
  server.diskFull = false
}

/** Does something on a device whose link is down, or up but deaf to the server's acks. */
const offline = (act) => ({
  share: 2,
  aim: ({ users }, random) => random.pick(users.filter(({ chats }) => chats.length > 0)),
  async strike(device, _, random) {
    const chat = random.pick(device.chats.filter(({ view }) => view.running)) ?? device.chats[0]
    if (random.oneIn(2)) device.proxy.refuse()
    else device.proxy.silence('down')
    const message = device.send(chat, 'Go on. ')
    await random.pause(100)
    const reloaded = device.chats.find(({ id }) => id === chat.id)
    if (reloaded) act(device, reloaded, message)
    await random.pause(600)
    device.proxy.restore()
  },
})

/** The commands that are newest are the likeliest to be still on their way. */
const anyCommand = (world, random) =>
  anyServer(world, random) && random.pick([...world.wire.commands.values()].slice(random.pick([0, -1, -5])))

/**
 * `share` is how many of each are in a deck. `aim` finds something to strike, and is asked until it does.
 * `strike` resolves when the fault is over; the next ones do not wait for that.
 */
export const FAULTS = {
  'server killed': { share: 2, aim: anyServer, strike: (server, _, random) => restart(server, random, 'SIGKILL') },
  'server restarted': { share: 1, aim: anyServer, strike: (server, _, random) => restart(server, random, 'SIGTERM') },
  'server and keepers killed': {
    share: 1,
    aim: anyServer,
    strike: (server, world, random) =>
      restart(server, random, 'SIGKILL', () => keepersOf(server.data).forEach((keeper) => killKeeper(world, keeper))),
  },
  'server frozen': { share: 1, aim: anyServer, strike: freeze },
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
    strike({ session, command }, world, random) {
      return Promise.allSettled([1, 2].map(() => world.repeat(random.pick(world.servers), session, command)))
    },
  },
  "server's writes fail": {
    share: 3,
    aim: anyServer,
    strike({ pid, data, disk }, _, random) {
      // A limit just past the end of the write-ahead log tears a commit in half.
      const torn = statSync(disk.outside(join(data, 'holdfast.db-wal'))).size + random.below(20_000)
      return failWrites({ pid, data }, random.pick([0, 0, torn]), random)
    },
  },
  "keeper's writes fail": {
    share: 2,
    aim: anyKeeper,
    strike: (keeper, _, random) => failWrites(keeper, 0, random),
  },
  'disk full': {
    share: 2,
    aim: ({ servers }, random) => random.pick(servers.filter(({ diskFull }) => !diskFull)),
    strike: fillDisk,
  },
  'Claude Code killed': {
    share: 1,
    aim: ({ servers }, random) => random.pick(servers.flatMap(({ data }) => claudesOf(data))),
    strike: ({ pid }) => signal(pid, 'SIGKILL'),
  },
  'Stop while offline': offline((device, chat) => device.stop(chat)),
  'cancel while offline': offline((device, chat, message) => device.cancel(chat, message)),
  'delete in mid-turn': { share: 1, aim: anyServer, strike: deleteInMidTurn },
  'backup in mid-turn': { share: 1, aim: ({ servers }, random) => random.pick(servers), strike: backUp },
}

/** A run of as many faults as a deck has gets every kind. */
export const deckOf = (faults) => Object.keys(faults).flatMap((kind) => Array(faults[kind].share).fill(kind))

/** Deals faults from shuffled decks, and resolves when the last is over. */
export async function inflict(world, count, randomFor, onFault) {
  const underWay = []
  const order = randomFor('order')
  for (let dealt = 0, deck = []; dealt < count; dealt++) {
    if (deck.length === 0) deck = order.shuffle(deckOf(world.faults))
    const kind = deck.pop()
    const { aim, strike } = world.faults[kind]
    const random = randomFor('fault', dealt)
    await order.pause(world.maxPauseMs)
    const target = await world.expect(5, `work to strike with "${kind}"`, () => world.failure || aim(world, random))
    if (!target || world.failure) break
    underWay.push((async () => strike(target, world, random))().catch((error) => (world.failure ??= error)))
    onFault(kind)
  }
  await Promise.all(underWay)
  if (world.failure) throw world.failure
}
