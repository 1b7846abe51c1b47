// What can befall a fleet, beside all that can befall each of its servers.
import { setTimeout as sleep } from 'node:timers/promises'
import { anyServer, FAULTS, restart } from './faults.js'
import { doomSession } from './housekeeping.js'
import { signal } from './processes.js'

const anyDatabaseLink = ({ servers }, random) => random.pick(servers.filter(({ link }) => link.open > 0))?.link
/** One long absence at a time, so that there is always someone to notice it. */
const anyToLeave = (world, random) => !world.absence && anyServer(world, random)

/** Waits until the other members show a server as away, and then writes to its sessions through them. */
async function whileAway(server, world, random) {
  const shownAway = () => {
    const chats = world.witnesses.filter((_, index) => world.servers[index] !== server).flatMap(({ chats }) => chats)
    const theirs = chats.filter(({ id, view }) => world.ownerOf(id) === server && view.live)
    return theirs.length > 0 && theirs.every(({ view }) => view.session.away)
  }
  await world.expect(5, `${server.name} to be shown as away`, shownAway)
  for (const user of world.users.filter((_, index) => world.servers[index] !== server)) {
    const chat = random.pick(user.chats.filter(({ id }) => world.ownerOf(id) === server))
    if (!chat) continue
    const message = user.send(chat, 'Go on. ')
    await random.pause(500)
    if (!user.chats.includes(chat)) continue
    if (random.oneIn(3)) user.cancel(chat, message)
    else if (random.oneIn(2)) user.stop(chat)
  }
  await random.pause(1500)
}

/** `leave` takes a server away for as long as the function that it is given runs. */
const absence = (share, leave) => ({
  share,
  aim: anyToLeave,
  async strike(server, world, random) {
    const from = Date.now()
    world.absence = true
    await leave(server, random, () => whileAway(server, world, random))
    world.absence = false
    world.absences.push({ server, from, to: Date.now() })
  },
})

const linkFault = (share, begin, maxMs) => ({
  share,
  aim: ({ servers }, random) => random.pick(servers.filter(({ link, cutOff }) => link.open > 0 && !cutOff)),
  async strike(server, _, random) {
    begin(server.link)
    await random.pause(maxMs)
    if (!server.cutOff) server.link.restore()
  },
})

export const FLEET_FAULTS = {
  ...FAULTS,
  'member stopped for long': absence(2, (server, random, wait) => restart(server, random, 'SIGTERM', wait)),
  'member killed for long': absence(1, (server, random, wait) => restart(server, random, 'SIGKILL', wait)),
  'member asleep': absence(1, async (server, _, wait) => {
    server.up = false
    signal(server.pid, 'SIGSTOP')
    await wait()
    signal(server.pid, 'SIGCONT')
    server.up = true
  }),
  'member cut off for long': absence(1, async (server, _, wait) => {
    server.cutOff = true
    server.link.hang()
    server.link.silence()
    await wait()
    server.link.restore()
    server.cutOff = false
  }),
  'PostgreSQL killed': {
    share: 2,
    aim: ({ postgres }) => !postgres.down && postgres,
    async strike(postgres, _, random) {
      postgres.down = true
      await postgres.kill()
      await random.pause(1000)
      await postgres.start()
      postgres.down = false
    },
  },
  'database link cut': { share: 3, aim: anyDatabaseLink, strike: (link) => link.cut() },
  'database link cut in mid-answer': {
    share: 3,
    aim: anyDatabaseLink,
    strike: (link, _, random) => link.cutAfter(1 + random.below(3000)),
  },
  'database link refused': linkFault(2, (link) => link.refuse(), 1500),
  'database link stalled': linkFault(3, (link) => link.stall(), 2500),
  'database link silent': {
    share: 1,
    aim: anyDatabaseLink,
    strike: (link, _, random) => link.silence(...random.pick([['up'], ['down'], ['up', 'down']])),
  },
  'delete while a member is away': {
    share: 1,
    aim: anyServer,
    async strike(owner, world, random) {
      const remove = await doomSession(owner, world, random)
      const pick = () => (random.oneIn(3) ? anyServer(world, random) : owner.up && owner)
      const absent = await world.expect(5, 'a member to stop', pick)
      let removing
      const meanwhile = (stopped) => stopped.then(() => Promise.race([(removing = remove()), sleep(3000)]))
      if (absent?.up) await restart(absent, random, 'SIGTERM', meanwhile)
      await (removing ?? remove())
    },
  },
}
