import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import t from 'tap'
import { bareEnv, startServer } from '../support/server.js'

const root = fileURLToPath(new URL('../..', import.meta.url))
const server = await startServer(t, { args: [] })

for (const file of ['docs/client.md', 'README.md'].filter((name) => existsSync(join(root, name))))
  t.test(`the example in ${file} prints the agent's reply and exits`, async (t) => {
    const [, code] = readFileSync(join(root, file), 'utf8').match(/^```js\n(.*?)^```/ms)
    const env = { ...bareEnv(), HOLDFAST_URL: server.url, HOLDFAST_TOKEN: server.token }
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', code], {
      cwd: root,
      env,
    })
    const { sessions } = await server.call('GET', '/v1/sessions')
    const newest = sessions.toSorted((a, b) => b.createdAt - a.createdAt)[0]
    const reply = (await server.transcript(newest.id)).find(({ type }) => type === 'assistant_text')
    t.equal(stdout, `${reply.text}\n`)
  })
