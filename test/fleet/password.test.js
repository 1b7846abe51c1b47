import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { needsPostgres, PASSWORD, startPostgres } from '../support/fleet.js'
import { tempFolder } from '../support/folders.js'
import { bareEnv, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

t.test("a password in a variable is in no process's environment", needsPostgres(), async (t) => {
  const url = (await startPostgres(t)).url()
  const ways = {
    HOLDFAST_DATABASE: { HOLDFAST_DATABASE: url },
    PGPASSWORD: { HOLDFAST_DATABASE: url.replace(`:${PASSWORD}`, ''), PGPASSWORD: PASSWORD },
  }
  for (const [name, env] of Object.entries(ways)) {
    const server = await startServer(t, { env, flags: { machineName: name } })
    await until(async () => !(await server.call('GET', '/v1/fleet')).problem, 'it to join')
    t.notMatch(JSON.stringify((await server.working()).agent.env), PASSWORD, `${name}: an agent's`)
    if (process.platform === 'linux') {
      const shown = readFileSync(`/proc/${server.pid}/environ`, 'utf8')
      t.notMatch(shown, PASSWORD, `${name}: what \`ps e\` shows`)
      t.match(shown, `HOME=${server.home}`)
    }
  }

  const claude = join(tempFolder(), 'claude')
  writeFileSync(claude, '#!/bin/sh\nenv >> "$0.env"\n', { mode: 0o755 })
  await holdfast(['doctor'], { env: { ...bareEnv(), ...ways.HOLDFAST_DATABASE, HOLDFAST_CLAUDE_PATH: claude } })
  t.notMatch(readFileSync(`${claude}.env`, 'utf8'), PASSWORD, 'an agent that `doctor` checks')
})

t.test("a backup has no password, and a restore keeps today's or says that there is none", async (t) => {
  const server = await startServer(t)
  await server.stop()
  const settingsIn = (folder) => JSON.parse(readFileSync(join(folder, 'settings.json'), 'utf8'))
  const save = (settings) => writeFileSync(join(server.data, 'settings.json'), JSON.stringify(settings))
  const bare = 'postgres://holdfast@127.0.0.1/fleet?sslmode=verify-full'
  const [inUser, inQuery] = [bare.replace('@', `:${PASSWORD}@`), `${bare}&password=${PASSWORD}`]
  let backup
  for (const database of [inUser, inQuery]) {
    save({ database, maxAgents: 7 })
    backup = join(tempFolder(), 'backup')
    t.match(await holdfast(['backup', backup, '--data', server.data]), { code: 0, stderr: 'password' })
    t.same(settingsIn(backup), { database: bare, maxAgents: 7 })
  }

  save({ database: inUser })
  t.match(await holdfast(['restore', backup, '--data', server.data]), { code: 0, stderr: /^$/ })
  t.same(settingsIn(server.data), { database: inUser, maxAgents: 7 })
  save({ database: inUser.replace('fleet', 'another') })
  t.match(await holdfast(['restore', backup, '--data', server.data]), {
    code: 0,
    stderr: /no password.*settings\.json/,
  })
  t.equal(settingsIn(server.data).database, bare, "another database's password is not tried")

  save({ database: inUser, maxAgent: 7 })
  const mistaken = join(tempFolder(), 'backup')
  t.match(await holdfast(['backup', mistaken, '--data', server.data]), { code: 0, stderr: 'has a mistake' })
  t.same(settingsIn(mistaken), { database: '', maxAgent: 7 })
})
