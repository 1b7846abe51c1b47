// Forms, reasons and previews: what the server accepts, and what the app and the command line show.
import t from 'tap'
import { elicitationCard } from '#src/agents/elicitation.js'
import { Card } from '#src/cli/chat/card.js'
import { commandFor } from '../cli/support.js'
import { accessibilityFaults, button, needsBrowser, openApp, PHONE, reads, shareBrowser } from '../support/browser.js'
import { ADDRESS, answersTo, FORM } from '../support/forms.js'
import { startServer } from '../support/server.js'

shareBrowser(t)
const server = await startServer(t)
const { id, agent, client } = await server.working()

function requestFor(elicitation) {
  const { choices, ...card } = elicitationCard(elicitation)
  return { ...card, reason: 'A server asks', options: choices.map(({ id, label, effect }) => ({ id, label, effect })) }
}

const form = requestFor(FORM)
const layouts = {
  kind: 'question',
  name: 'AskUserQuestion',
  input: { questions: [{ question: 'Layout?', options: [{ label: 'Wide', preview: '+--<b>--+\n|  a b  |' }] }] },
}

async function ask(name, request) {
  await agent.ask(name, request)
  await client.sees({ id: name })
}

t.test('a reply that does not fit its field is refused, and the card stays open', async (t) => {
  for (const [name, [field, wrong, right]] of Object.entries({
    integer: [{ type: 'integer', minimum: 1 }, ['1.5', '0', 'one'], '2'],
    number: [{ type: 'number', maximum: 2 }, ['Infinity', '3'], '-1.5'],
    option: [{ type: 'boolean' }, ['Maybe'], 'No'],
    list: [{ type: 'array', maxItems: 1, items: { enum: ['a', 'b'] } }, [['a', 'b'], ['c']], ['b']],
    date: [{ type: 'string', format: 'date' }, ['2030-02-30', 'soon'], '2030-02-28'],
    text: [{ type: 'string', maxLength: 2, pattern: '^a' }, ['abc', 'b'], 'a😀'],
    slowPattern: [{ type: 'string', pattern: '^(a+)+$' }, [], `${'a'.repeat(50)}b`],
  })) {
    const request = requestFor({ message: name, requestedSchema: { properties: { field }, required: ['field'] } })
    await ask(name, request)
    const answer = (reply) =>
      client.command({ type: 'answer', approvalId: name, optionId: 'allow', answers: answersTo(request, reply) })
    for (const reply of wrong) t.match(await answer(reply), { code: 'invalid_answer' }, `${name}: ${reply}`)
    await answer(right)
    t.same((await agent.next('answer')).answers, answersTo(request, right))
  }
})

t.test('the command line shows all of a card, and fills in a form', async (t) => {
  const run = commandFor(server.data)
  await ask('cli-form', form)
  await ask('cli-layouts', layouts)
  const { stdout } = await run(['answer', id])
  for (const part of ['A server asks', FORM.message, 'a whole number, 1 to 9', '|  a b  |']) t.match(stdout, part)
  await client.command({ type: 'answer', approvalId: 'cli-layouts', optionId: 'no' })
  await agent.next('answer')
  await run(['answer', id, '1', '1', '-', '1,2', ''])
  const answers = answersTo(form, 'Europe', '1', '', ['lint', 'test'], '')
  t.same((await agent.next('answer')).answers, answers)

  const card = new Card({ event: form })
  function enter(text) {
    card.editor.text = text
    return card.submit()
  }
  t.match(card.render('/', 80, 40).rows.join('\n'), 'A server asks')
  enter('1')
  t.throws(() => enter('10'), /takes a whole number, 1 to 9/)
  t.same(enter('deny'), { optionId: 'deny' })
  t.same(['1', '-', '1,2', '-'].map(enter).at(-1), { optionId: 'allow', answers })
  t.match(new Card({ event: { ...layouts, options: [] } }).render('/', 80, 3).finished.join('\n'), '|  a b  |')
})

t.test('the app shows all of a card, and fills in a form', needsBrowser, async (t) => {
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  await ask('app-form', form)
  await reads(page, 'A server asks')
  await page.getByRole('radio', { name: 'Europe' }).check()
  const replicas = page.getByRole('textbox', { name: /Replicas/ })
  await replicas.fill('many')
  await reads(page, 'This takes a whole number, 1 to 9.')
  t.ok(await button(page, 'Submit').isDisabled())
  await replicas.fill('4')
  t.same(await accessibilityFaults(page), [])
  await button(page, 'Submit').click()
  t.same((await agent.next('answer')).answers, answersTo(form, 'Europe', '4'))

  await ask('app-layouts', layouts)
  await ask('app-address', requestFor(ADDRESS))
  await reads(page, ADDRESS.url)
  t.equal(await page.locator('.approval a').count(), 0, 'an address is text')
  t.equal(await page.locator('.preview').innerText(), '+--<b>--+\n|  a b  |')
  await button(page, 'Decline').click()
  t.match(await agent.next('answer'), { approvalId: 'app-address', optionId: 'deny' })
})
