// The rules for turns, the queue and the loss of an agent, with no server, storage or agent.
import '../support/fresh-build.js'
import t from 'tap'
import * as stamping from '#plugins/approval-stamping/rules.js'
import { applyAgentEvent } from '#plugins/session-lifecycle/rules/agent-events.js'
import { applyAgentLoss } from '#plugins/session-lifecycle/rules/agent-loss.js'
import { Change } from '#plugins/session-lifecycle/rules/change.js'
import { applyCommand } from '#plugins/session-lifecycle/rules/commands.js'
import { settle } from '#plugins/session-lifecycle/rules/turns.js'

const controls = { steer: true, modes: [], models: [], commands: [] }
const options = [
  { id: 'yes', label: 'Yes', effect: 'allow_once' },
  { id: 'no', label: 'No', effect: 'deny' },
]
const request = { type: 'approval_request', id: 'a', kind: 'tool', name: 'Bash', input: {}, options }
const delta = (text) => ({ type: 'text_delta', id: 'd', kind: 'assistant_text', text })

/** A session whose every step returns the events that it logged, each as its type and its id, code or reason. */
class Chat {
  state = {
    session: { head: 1, title: '' },
    work: { approvals: [], queue: [], orders: [] },
    drafts: [],
    messages: new Map(),
  }
  events = []
  keys = new Map()

  begin = () => new Change(this.state, stamping, 0)

  step(rule) {
    const change = this.begin()
    rule(change)
    if (change.durable) settle(change)
    this.state = change.next
    this.events.push(...change.events)
    this.keys = new Map([...change.keys, ...this.keys])
    return change.events.map(({ type, id, code, reason }) => `${type} ${id ?? code ?? reason ?? ''}`.trim())
  }

  command(command, by = 'phone') {
    const lookups = { known: new Set(this.keys.keys()), blobs: [], controls }
    return this.step((change) => applyCommand(change, { id: 'c', ...command }, by, lookups))
  }

  send = (id, fields, by) => this.command({ type: 'send', id, text: id, ...fields }, by)
  agent = (...events) => this.step((change) => events.forEach((event) => applyAgentEvent(change, event)))
  lose = (unseen = false) => this.step((change) => applyAgentLoss(change, unseen))
  /** The agent is given what waits for it. */
  hand() {
    const orders = this.state.work.orders.map(({ order }) => `${order.type} ${order.messageId ?? ''}`.trim())
    this.step((change) => (change.work.orders = []))
    return orders
  }
}

/** A chat whose agent is at work on the message m1. */
function working() {
  const chat = new Chat()
  chat.send('m1')
  chat.hand()
  chat.agent({ type: 'ready', controls }, { type: 'taken', messageId: 'm1', key: 'k1' })
  return chat
}

const end = (reason = 'done') => ({ type: 'turn_end', reason })

t.test('a message starts a turn, and the next waits for its end', async (t) => {
  const chat = new Chat()
  t.same(chat.send('m1'), ['user_message m1', 'turn_start'])
  t.match(chat.state.session, { running: true, status: 'starting', title: 'm1' })
  t.same(chat.hand(), ['prompt m1'])
  t.same(chat.agent(end()), [], 'a turn that ends before the prompt is read is not ours')
  chat.agent({ type: 'ready', controls }, { type: 'taken', messageId: 'm1' })
  t.same(chat.send('m2', {}, 'laptop'), ['message_queued m2'])
  t.same(chat.hand(), [])
  t.same(chat.agent(end()), ['turn_end done', 'user_message m2', 'turn_start'])
  const senders = chat.events.flatMap(({ by }) => by ?? [])
  t.same(senders, ['phone', 'laptop', 'laptop'])
})

t.test('a steer is logged where the agent takes it, or waits its turn if it is returned', async (t) => {
  const chat = working()
  for (const id of ['m2', 'm3']) chat.send(id, { delivery: 'steer' })
  t.same(chat.hand(), ['prompt m2', 'prompt m3'])
  t.throws(() => chat.command({ type: 'cancel', messageId: 'm2' }), { code: 'already_taken' })
  t.same(chat.agent({ type: 'taken', messageId: 'm2' }, { type: 'returned', messageId: 'm3' }), ['user_message m2'])
  t.equal(chat.events.at(-1).steer, true)
  t.same(chat.agent(end()), ['turn_end done', 'user_message m3', 'turn_start'])
})

t.test('Stop cancels approvals, keeps unfinished text, and holds the queue until it is resumed', async (t) => {
  const chat = working()
  chat.send('m2')
  chat.agent(delta('Half'), request)
  t.same(chat.command({ type: 'interrupt', seen: 1 }), [], 'it spares a turn that its sender had not seen')
  t.same(chat.command({ type: 'interrupt' }), ['approval_resolved a'])
  t.same(chat.hand(), ['interrupt'])
  t.same(chat.agent(end('interrupted')), ['assistant_text d', 'turn_end interrupted'])
  t.match(chat.state, { session: { status: 'idle', queueHeld: true }, drafts: { length: 0 } })
  t.same(chat.command({ type: 'resume_queue' }), ['user_message m2', 'turn_start'])
})

t.test('a cancel takes a message off the queue, even one that has yet to arrive', async (t) => {
  const chat = working()
  chat.send('m2')
  chat.command({ type: 'cancel', messageId: 'm2' }, 'laptop')
  t.match(chat.events.at(-1), { type: 'message_cancelled', id: 'm2', by: 'laptop' })
  t.throws(() => chat.command({ type: 'cancel', messageId: 'm3' }), { code: 'unknown_message' })
  chat.command({ type: 'cancel', messageId: 'm3', unacked: true })
  t.throws(() => chat.send('m3'), { code: 'message_cancelled' })
  t.same(chat.agent(end()), ['turn_end done'])
})

t.test('the first answer wins, and is logged with who gave it', async (t) => {
  const chat = working()
  chat.agent(request)
  const answer = { type: 'answer', approvalId: 'a', optionId: 'no', message: 'Not there' }
  chat.command(answer)
  t.match(chat.events.at(-1), { outcome: 'denied', by: 'phone', optionId: 'no', message: 'Not there' })
  t.throws(() => chat.command(answer), { code: 'already_resolved' })
})

t.test('a lost agent ends its turn with the cause, and holds the queue', async (t) => {
  const chat = working()
  chat.send('m2')
  chat.agent(delta('Half'), request, { type: 'exited', code: 'agent_exited', text: 'Gone', values: { exitCode: 3 } })
  t.same(chat.lose(), ['assistant_text d', 'approval_resolved a', 'notice agent_exited', 'turn_end error'])
  t.match(chat.events.at(-2), { text: 'Gone', values: { exitCode: 3 } })
  t.match(chat.state.session, { running: false, queueHeld: true })
  t.same(chat.lose(), [], 'an idle agent goes without a word')
  t.same(working().lose(true), ['notice agent_lost', 'turn_end interrupted'])
})

t.test('after a loss, a prompt is offered again only if no agent got it, and three times in all', async (t) => {
  const chat = new Chat()
  chat.send('m1')
  t.same([chat.lose(), chat.lose(), chat.lose()], [[], [], ['notice agent_exited', 'turn_end error']])

  const steered = working()
  steered.send('m2', { delivery: 'steer' })
  steered.hand()
  t.same(steered.lose(), ['user_message m2', 'notice agent_exited', 'turn_end error'])
  t.same(steered.hand(), [])
})

t.test("an agent's keys have the positions of their events, and Holdfast's own have none", async (t) => {
  const chat = working()
  chat.send('m2', { delivery: 'steer' })
  chat.agent({ type: 'assistant_text', id: 'b', text: 'Hi', key: 'k2' }, { type: 'taken', messageId: 'm2', key: 'k3' })
  const placed = [...chat.keys].flatMap(([key, pos]) => (pos ? `${key} ${chat.events[pos - 2].type} ${pos}` : []))
  t.same(
    placed.toSorted((a, b) => a.localeCompare(b)),
    ['k1 user_message 2', 'k2 assistant_text 5', 'k3 user_message 6'],
  )
})

t.test('only a change that differs is stored', async (t) => {
  const chat = working()
  const isStored = (rule) => {
    const change = chat.begin()
    rule(change)
    return change.durable
  }
  t.notOk(isStored((change) => [change.session, change.work, change.messages, change.view]))
  t.notOk(isStored((change) => applyAgentEvent(change, delta('Hi'))))
  t.notOk(isStored((change) => applyAgentEvent(change, { type: 'from_a_newer_keeper' })))
  t.ok(isStored((change) => (change.session.title = 'New')))
  t.ok(isStored((change) => change.setExtensionState('mine', 1)))
})
