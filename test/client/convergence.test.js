import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import t from 'tap'
import { memoryStore } from '#src/client/index.js'
import { CONTROLS } from '../support/puppet.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { assertCurrent, connectThroughProxy, viewWhen } from './support.js'

const SEED = Number(process.env.SEED ?? 20_260_101)
const RUNS = Number(process.env.RUNS ?? 4)
const DEVICES = 3

/** Streams a reply to each message, and asks first if the message says so. A steer joins the turn. */
function play(puppet) {
  let waitingFor
  const reply = (id) => [
    { type: 'text_delta', id: `reply-${id}`, kind: 'assistant_text', text: 'To ' },
    { type: 'assistant_text', id: `reply-${id}`, text: `To ${id}` },
    ...(waitingFor ? [] : [{ type: 'turn_end', reason: 'done' }]),
  ]
  puppet.on('command', ({ type, messageId, text, approvalId }) => {
    if (type === 'answer') {
      waitingFor = undefined
      return puppet.say(...reply(approvalId))
    }
    if (type !== 'prompt') return
    puppet.say({ type: 'taken', messageId })
    if (text === 'ask' && !waitingFor) puppet.ask((waitingFor = messageId))
    else puppet.say(...reply(messageId))
  })
  puppet.say({ type: 'ready', controls: CONTROLS })
}

const server = await startServer(t, { onPuppet: play })

const WEIGHTS = { send: 5, ask: 3, steer: 2, answer: 5, duplicate: 3, cut: 2, cutSoon: 2, loseAcks: 2, reload: 2 }
const step = fc.record({
  action: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([action, weight]) => Array(weight).fill(action))),
  device: fc.nat(DEVICES - 1),
  n: fc.nat(999),
})
const steps = fc.array(step, { minLength: 25, maxLength: 25 })
const scenario = fc.record({
  before: steps,
  signal: fc.constantFrom('SIGKILL', 'SIGTERM'),
  during: steps,
  after: steps,
})

async function check(t, { before, signal, during, after }) {
  const session = await server.createSession()
  const open = (device, client) => Object.assign(device, { client, chat: client.open(session.id, { tail: Infinity }) })
  const devices = []
  while (devices.length < DEVICES) {
    const device = await connectThroughProxy(t, server, { store: memoryStore(), timing: { reply: 500 } })
    devices.push(open({ ...device, sent: [] }, device.client))
  }
  const sent = []

  function send(device, text, delivery) {
    const command = { type: 'send', id: `m${sent.length}`, text, delivery }
    sent.push(command)
    if (!delivery) device.sent.push(command.id)
    device.chat.send(text, command)
  }
  function answer({ chat }, n = 0) {
    for (const { event, answerable } of chat.view.approvals)
      if (answerable) chat.answer(event.id, event.options[n % 2].id)
  }
  const actions = {
    send: (device) => send(device, 'hello'),
    ask: (device) => send(device, 'ask'),
    steer: (device) => send(device, 'steer', 'steer'),
    answer,
    // Only of what the server has, since a copy that overtook its original would change that device's order.
    duplicate({ client, chat }, n) {
      const known = sent.filter(({ id }) => chat.view.events.some((event) => event.id === id))
      if (known.length > 0) client.command(session.id, known[n % known.length])
    },
    cut: ({ proxy }) => proxy.cut(),
    cutSoon: ({ proxy }, n) => proxy.cutAfter(n + 1),
    loseAcks: ({ proxy }) => proxy.silence('down'),
    reload: (device) => device.client.close().then(() => open(device, device.again())),
  }
  async function run(list) {
    for (const { action, device, n } of list) {
      await actions[action](devices[device], n)
      await sleep(n % 16)
    }
  }

  await run(before)
  await Promise.all([server.restart(signal), run(during)])
  await run(after)

  for (const { proxy } of devices) {
    proxy.restore()
    proxy.cut()
  }
  await until(async () => {
    devices.forEach((device) => answer(device))
    const drained = devices.every(({ client, chat }) => chat.view.live && client.view.outbox.length === 0)
    return drained && !(await server.session(session.id)).running
  }, 'every message to be dealt with')

  for (const { chat } of devices) {
    await assertCurrent(t, server, chat)
    const { drafts, queue, outbox, approvals } = await viewWhen(chat, ({ running }) => !running)
    t.strictSame([...drafts, ...queue, ...outbox, ...approvals], [], 'nothing is left open')
  }
  const transcript = await server.transcript(session.id)
  const logged = (type) => transcript.flatMap((event) => (event.type === type ? event.id : []))
  const heard = server.puppets.filter(({ start }) => start.cwd === session.cwd).flatMap(({ commands }) => commands)
  const prompts = heard.flatMap(({ type, messageId }) => (type === 'prompt' ? messageId : []))
  const sorted = (ids) => ids.toSorted((a, b) => a.localeCompare(b))
  t.strictSame(sorted(prompts), sorted(sent.map(({ id }) => id)), 'the agent got each message once')
  t.strictSame(logged('user_message'), prompts, 'in the order of the transcript')
  t.strictSame(
    heard.flatMap(({ approvalId }) => approvalId ?? []),
    logged('approval_request'),
    'and each answer once',
  )
  for (const device of devices)
    t.strictSame(
      prompts.filter((id) => device.sent.includes(id)),
      device.sent,
      "a device's messages keep their order",
    )
}

for (const [run, drawn] of fc.sample(scenario, { seed: SEED, numRuns: RUNS }).entries())
  t.test(`devices converge through cuts, duplicates and a restart (seed ${SEED}, run ${run})`, (t) => check(t, drawn))
