import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { Translator } from '#src/agents/claude/translate.js'
import { outline } from '../support/agent-host.js'
import { hold, text, thinking, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'
import { only, started, write } from './claude-setup.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

t.test('a conversation', async (t) => {
  const { agent, model, cwd, config, ready } = await started(t)

  await t.test('it is ready with models and commands, and has no id to resume before a prompt', async (t) => {
    const [{ controls }] = agent.events
    t.equal(controls.models[0].id, 'default')
    t.ok(controls.commands.some(({ name }) => name === 'compact'))
    t.same(agent.all('identified'), [])
  })

  await t.test('text and thinking stream as drafts, which their blocks replace', async (t) => {
    model.reply(thinking('Let me ', 'see'), text('a\u2028b ', '漢字 😀'))
    const events = await agent.turn('hello')
    t.same(outline(events), ['taken', 'thinking', 'assistant_text', 'turn_end'])
    const [[thought], [reply]] = [only(events, 'thinking'), only(events, 'assistant_text')]
    const draftOf = ({ id }) => only(events, 'text_delta').flatMap((delta) => (delta.id === id ? delta.text : []))
    t.same(draftOf(thought), ['Let me ', 'see'])
    t.equal(draftOf(reply).join(''), 'a\u2028b 漢字 😀')
    t.equal(reply.text, 'a\u2028b 漢字 😀')
    t.match(JSON.stringify(model.requests[0].system), 'Claude Code')
    t.equal(model.requests[0].thinking.display, 'summarized')
    const [usage] = only(events, 'usage')
    t.ok(usage.costUsd > 0 && usage.contextTokens >= 1000 && usage.contextLimit >= 200_000)
  })

  await t.test('results carry their name and images, without markup', async (t) => {
    const image = write(cwd, 'dot.png', Buffer.from(PNG, 'base64'))
    model.reply(tool('Read', { file_path: image }))
    model.reply(tool('Edit', { file_path: join(cwd, 'none'), old_string: 'a', new_string: 'b' }))
    const [read, edit] = only(await agent.turn('look'), 'tool_result')
    t.match(read, { name: 'Read', files: [{ mime: 'image/png', base64: String }] })
    t.match(edit, { name: 'Edit', isError: true, output: /^File does not exist[^<]*$/ })
  })

  await t.test('images are attached as images, and other files by path', async (t) => {
    const notes = write(cwd, 'blob', 'notes')
    await agent.turn('see these', [
      { path: join(cwd, 'dot.png'), mime: 'image/png' },
      { path: notes, mime: 'text/plain', name: 'notes.txt' },
    ])
    const { messages, said } = model.requests.at(-1)
    t.ok(messages.findLast(({ role }) => role === 'user').content.some(({ type }) => type === 'image'))
    for (const part of ['see these', /It is at \S+\/notes\.txt/]) t.match(said, part)
  })

  await t.test('a steer is taken after the running tool; a withdrawn one is never read', async (t) => {
    const from = agent.events.length
    const pause = hold()
    model.reply(pause, tool('Bash', { command: 'echo hi' }))
    agent.send('work')
    await pause.reached
    const [kept, withdrawn] = [agent.send('turn left'), agent.send('turn right')]
    agent.handle({ type: 'withdraw', messageId: withdrawn })
    t.equal((await agent.next('returned')).messageId, withdrawn)
    pause.release()
    await agent.next('turn_end')
    const events = agent.events.slice(from)
    t.same(outline(events), ['taken', 'returned', 'tool_call', 'tool_result', 'taken', 'assistant_text', 'turn_end'])
    t.equal(only(events, 'taken')[1].messageId, kept)
    t.match(model.requests.at(-1).said, 'turn left')
    t.notMatch(JSON.stringify(model.requests), 'turn right')
  })

  await t.test('a steer during the last text starts the next turn', async (t) => {
    const from = agent.events.length
    const pause = hold()
    model.reply(text('almost', pause))
    agent.send('one')
    await pause.reached
    agent.send('two')
    pause.release()
    await agent.next('turn_end')
    await agent.next('turn_end')
    const turn = ['taken', 'assistant_text', 'turn_end']
    t.same(outline(agent.events.slice(from)), [...turn, ...turn])
  })

  await t.test('Stop keeps the text so far, and returns a steer, which can be sent again', async (t) => {
    const from = agent.events.length
    model.reply(text('so far', hold()))
    agent.send('go')
    const draft = await agent.next('text_delta', ({ text }) => text === 'so far')
    const messageId = agent.send('unread')
    agent.handle({ type: 'interrupt' })
    t.equal((await agent.next('turn_end')).reason, 'interrupted')
    t.same(outline(agent.events.slice(from)), ['taken', 'returned', 'assistant_text', 'turn_end'])
    t.match(agent.all('assistant_text').at(-1), { id: draft.id, text: 'so far', partial: true })
    agent.handle({ type: 'prompt', messageId, text: 'unread' })
    t.equal((await agent.next('turn_end')).reason, 'done')
    t.match(model.requests.at(-1).said, 'unread')
  })

  await t.test('nothing is read while the host has no room, and nothing is lost', async (t) => {
    const [before, after] = [hold(), hold()]
    const words = Array.from({ length: 200 }, (_, index) => `${index} `)
    model.reply(before, text(words), after)
    agent.send('flood')
    await before.reached
    const makeRoom = agent.fill()
    const seen = agent.all('text_delta').length
    before.release()
    await after.reached
    await sleep(300)
    t.equal(agent.all('text_delta').length, seen)
    makeRoom()
    after.release()
    await agent.next('turn_end')
    const deltas = agent.all('text_delta').slice(seen)
    t.equal(deltas.map(({ text }) => text).join(''), words.join(''))
  })

  await t.test('/compact and /cost each end once, with a notice', async (t) => {
    for (const [command, code] of [
      ['/compact', 'compacted'],
      ['/cost', 'command_output'],
    ]) {
      const events = await agent.turn(command)
      t.same(outline(events), ['taken', 'notice', 'turn_end'])
      t.match(only(events, 'notice'), [{ code, text: /^[^<]+$/ }])
    }
  })

  await agent.close()
  const [{ agentSessionId }] = agent.all('identified')

  await t.test("the session's file gives the keys that were given live, and names each prompt's", async (t) => {
    const projects = join(config, 'projects')
    const file = readFileSync(join(projects, readdirSync(projects)[0], `${agentSessionId}.jsonl`), 'utf8')
    const rows = file.trim().split('\n').map(JSON.parse)
    const translator = new Translator()
    const summary = (events) => events.map(({ type, key, text, output }) => [type, key, text ?? output])
    t.same(
      summary(rows.flatMap((row) => translator.translate(row))),
      summary(agent.events.filter(({ type, key }) => key && type !== 'taken')),
    )
    const prompts = new Set(rows.map((row) => row.attachment?.source_uuid ?? row.uuid))
    t.same(
      agent.all('taken').filter(({ key }) => !prompts.has(key)),
      [],
    )
  })

  const resumed = await ready({ resume: agentSessionId })

  await t.test('a resume remembers, replays nothing, and counts only new cost', async (t) => {
    await resumed.turn('remember me')
    t.same(outline(resumed.events), ['taken', 'assistant_text', 'turn_end'])
    t.same(resumed.all('identified'), agent.all('identified'))
    t.match(JSON.stringify(model.requests.at(-1).messages), 'continued from a previous conversation')
    t.equal(resumed.all('usage')[0].costUsd.toFixed(6), agent.all('usage')[0].costUsd.toFixed(6))
  })

  await t.test('/clear ends once, forgets, and gives a new id', async (t) => {
    const events = await resumed.turn('/clear')
    t.same(outline(events), ['taken', 'notice', 'turn_end'])
    t.not(only(events, 'identified')[0].agentSessionId, agentSessionId)
    await resumed.turn('anew')
    t.notMatch(JSON.stringify(model.requests.at(-1).messages), 'remember me')
  })

  await t.test('the model changes by configure and by /model', async (t) => {
    resumed.handle({ type: 'configure', model: 'haiku' })
    t.same(outline(await resumed.turn('which')), ['taken', 'assistant_text', 'turn_end'])
    t.match(model.requests.at(-1).model, 'haiku')
    t.match(only(await resumed.turn('/model sonnet'), 'configured'), [{ model: 'sonnet' }])
  })
})

t.test('Stop straight after a prompt settles the prompt and ends one turn', async (t) => {
  const { agent, model } = await started(t)
  for (const delay of [0, 0, 2, 5, 10, 20]) {
    model.replyTo(`stop ${agent.events.length}`, hold())
    const from = agent.events.length
    agent.send(`stop ${from}`)
    if (delay) await sleep(delay)
    agent.handle({ type: 'interrupt' })
    t.equal((await agent.next('turn_end')).reason, 'interrupted')
    t.match(outline(agent.events.slice(from)).join(), /^(taken|returned),turn_end$/)
  }
})

t.test('background work', async (t) => {
  const { agent, model, cwd } = await started(t)

  await t.test('a subagent outlives the turn, asks, and then Claude starts a turn of its own', async (t) => {
    const pause = hold()
    const call = tool('Agent', { description: 'Make a file', prompt: 'SUBTASK', subagent_type: 'general-purpose' })
    model.reply(call)
    model.replyTo('SUBTASK', pause, 'On it', tool('Write', { file_path: join(cwd, 'made'), content: 'x' }))
    const events = await agent.turn('delegate')
    t.match(only(events, 'tool_result'), [{ output: 'Started in the background.' }])
    t.equal(agent.all('background').at(-1).count, 1)
    pause.release()
    const card = await agent.next('approval_request')
    t.match(card, { background: true, parent: call.id })
    t.match(agent.all('assistant_text').at(-1), { text: 'On it', parent: call.id })
    agent.answer(card, 'allow')
    await agent.next('turn_end')
    t.same(outline(agent.events).slice(-4), ['notice', 'turn_start', 'assistant_text', 'turn_end'])
    t.equal(agent.all('notice').at(-1).text, 'Background task completed: Make a file')
    t.equal(agent.all('background').at(-1).count, 0)
  })

  await t.test("a subagent in the foreground gives its report as the call's result", async (t) => {
    model.reply(tool('Agent', { description: 'Look', prompt: 'LOOKUP', run_in_background: false }))
    model.replyTo('LOOKUP', 'Found it')
    t.equal(only(await agent.turn('delegate'), 'tool_result')[0].output, 'Found it')
  })

  await t.test("Stop between turns withdraws a subagent's card", async (t) => {
    model.reply(tool('Agent', { description: 'Again', prompt: 'SECOND' }))
    model.replyTo('SECOND', tool('Write', { file_path: join(cwd, 'other'), content: 'x' }))
    await agent.turn('delegate')
    const { id } = await agent.next('approval_request')
    agent.handle({ type: 'interrupt' })
    t.equal((await agent.next('approval_withdrawn')).id, id)
    await until(() => agent.all('background').at(-1).count === 0)
  })
})
