import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { ADDRESS, answersTo, FORM } from '../support/forms.js'
import { only, startScripted } from './acp-setup.js'

const agent = await startScripted(t)
const ANSWERED = { until: 'answered' }

t.test("an agent's forms and addresses are cards, which Stop cancels", async (t) => {
  t.match(agent.got('initialize')[0].clientCapabilities.elicitation, { form: {}, url: {} })
  const confirmation = { ...FORM, requestedSchema: { type: 'object', properties: {} } }
  agent.begin(...[FORM, ADDRESS, confirmation, FORM].flatMap((elicit) => [{ elicit }, ANSWERED]))
  const form = await agent.next('approval_request')
  agent.answer(form, 'allow', { answers: answersTo(form, 'America', '２', 'Yes', [], 'a@b.example') })
  agent.answer(await agent.next('approval_request', ({ input }) => input.url === ADDRESS.url), 'allow')
  agent.answer(await agent.next('approval_request', ({ input }) => input.message === FORM.message), 'deny')
  const { id } = await agent.next('approval_request')
  agent.handle({ type: 'interrupt' })
  await agent.next('turn_end')
  t.same(agent.all('approval_withdrawn'), [{ type: 'approval_withdrawn', id }])
  t.strictSame(agent.got('elicited'), [
    { action: 'accept', content: { region: 'us', replicas: 2, public: true, owner: 'a@b.example' } },
    ...['accept', 'decline', 'cancel'].map((action) => ({ action })),
  ])
})

t.test('an attachment is linked under its own name, and only reading it needs no card', async (t) => {
  const stored = join(tempFolder(), 'hash')
  writeFileSync(stored, 'x')
  const events = await agent.turn('See', [
    { path: stored, mime: 'application/zip', name: 'my code.zip' },
    { path: `${stored}-gone`, mime: 'image/png' },
  ])
  t.match(only(events, 'notice'), [{ code: 'attachment_missing', text: 'attachment.png' }])
  const [said, link] = agent.got('session/prompt').at(-1).prompt
  t.match([said.text, link.uri], [/"attachment.png" is missing/, /\/my%20code.zip$/])

  const copy = fileURLToPath(link.uri)
  symlinkSync(stored, `${copy}.link`)
  const options = [{ optionId: 'yes', kind: 'allow_once', name: 'Yes' }]
  const ask = (toolCallId, kind, ...paths) => ({
    ask: { options, toolCall: { toolCallId, kind, locations: paths.map((path) => ({ path })) } },
  })
  const others = [ask('b', 'delete', copy), ask('c', 'read', copy, stored), ask('d', 'read', `${copy}.link`)]
  const linked = { toolCallId: 'e', kind: 'read', title: `Allow access to absolute path: ${copy}` }
  const played = await agent.play(ask('a', 'read', copy), { ask: { options, toolCall: linked } }, ANSWERED, ...others)
  t.match(agent.got('answer')[0], ['a', { outcome: { optionId: 'yes' } }])
  t.equal(only(played, 'approval_request').length, others.length)
})
