import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  go,
  needsBrowser,
  openApp,
  PHONE,
  shareBrowser,
} from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { numbered, repository } from '../support/repository.js'
import { holdfast, startServer } from '../support/server.js'
import { LOGIN, startNginx } from './nginx.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run) => t.test(name, { ...needsBrowser, ...needs('git') }, run)
const behindNginx = (name, run) =>
  t.test(name, { ...needsBrowser, ...needs('git'), ...needs('nginx', 'nginx-light') }, run)
const icon = (side) => fs.readFileSync(new URL(`../../src/web/public/icon-${side}.png`, import.meta.url))
const widthOf = (picture) => picture.evaluate((img) => img.decode().then(() => img.naturalWidth))
const PDF = `%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 90 90]/Contents 4 0 R>>endobj
4 0 obj<</Length 23>>stream\n1 0 0 rg 0 0 90 90 re f\nendstream endobj trailer<</Root 1 0 R>>`
/** One second of silence. */
const WAV = Buffer.concat([
  Buffer.from('52494646641f000057415645666d74201000000001000100401f0000401f00000100080064617461401f0000', 'hex'),
  Buffer.alloc(8000, 128),
])

test('on a phone, files are found, mentioned, shown as they are meant, and saved', async (t) => {
  const files = {
    'src/cart.ts': numbered(900),
    'shot.png': icon(192),
    'a.pdf': PDF,
    'a.wav': WAV,
    'a.md': '# Plan\n![Home](shot.png)',
  }
  const { root, write } = repository(files)
  const { id, agent } = await server.working({ cwd: root })
  await server.call('GET', `/v1/sessions/${id}/changes`)
  write({ 'shot.png': icon(512) })
  await agent.say({
    type: 'tool_call',
    id: 'r',
    name: 'Read',
    input: { file_path: `${root}/src/cart.ts`, offset: 700 },
  })
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  const open = (path) => go(page, `/s/${id}/file?path=${path}`)

  await composer(page).fill('See please')
  await composer(page).evaluate((field) => field.setSelectionRange(4, 4))
  await page.keyboard.type('@crt')
  await page.getByRole('option', { name: 'cart.ts' }).click()
  t.equal(await composer(page).inputValue(), 'See @src/cart.ts please')
  await page.getByText('src/cart.ts', { exact: true }).click()
  t.equal(await page.locator('.lines [aria-current]').innerText(), 'line 700')

  await go(page, `/s/${id}/changes`)
  t.equal(await widthOf(page.getByAltText('shot.png, before')), 192)
  t.equal(await widthOf(page.getByAltText('shot.png, after')), 512)
  await page.getByRole('link', { name: 'Files', exact: true }).click()
  await page.getByRole('link', { name: 'src' }).waitFor()
  t.same(await accessibilityFaults(page), [])
  await page.getByLabel('Find a file').fill('sht')
  await page.getByRole('link', { name: 'shot.png', exact: true }).click()
  t.equal(await widthOf(page.getByAltText('shot.png')), 512)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save or share').click()])
  t.ok(fs.readFileSync(await download.path()).equals(icon(512)))

  await page.evaluate(() => {
    const share = async ({ files: [{ name, size }] }) => void (window.shared = [name, size])
    Object.assign(navigator, { canShare: () => true, share })
  })
  await button(page, 'Save or share').click()
  await button(page, 'Share').click()
  t.same(await page.evaluate(() => window.shared), ['shot.png', icon(512).length])

  await open('a.md')
  await page.getByRole('heading', { name: 'Plan' }).waitFor()
  t.equal(await widthOf(page.getByAltText('Home')), 512)
  await open('a.wav')
  await page.waitForFunction(() => document.querySelector('audio')?.duration === 1)
  await open('a.pdf')
  await page.waitForFunction(
    () => String(document.querySelector('canvas')?.getContext('2d').getImageData(9, 9, 1, 1).data) === '255,0,0,255',
  )
  await open('src')
  await page.getByRole('link', { name: 'cart.ts' }).waitFor()

  const [folder, where] = [tempFolder(), ['--data', server.data]]
  t.equal((await holdfast(['get', id, 'a.md', ...where])).stdout, files['a.md'])
  await holdfast(['get', id, 'shot.png', '-o', folder, ...where])
  t.ok(fs.readFileSync(join(folder, 'shot.png')).equals(icon(512)))
})

behindNginx('a hostile page and SVG read no token, and reach neither the API nor anywhere else', async (t) => {
  const { url } = await startNginx(t, server, { strip: true })
  let [connections, requests] = [0, 0]
  const elsewhere = createServer((_, response) => response.end(String(++requests))).on(
    'connection',
    () => connections++,
  )
  await once(elsewhere.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => elsewhere.close())
  const away = `http://127.0.0.1:${elsewhere.address().port}`
  const { root } = repository({
    'look.css': 'h1 { color: rgb(1, 2, 3) }',
    'page.html': `<link rel="stylesheet" href="look.css"><link rel=preconnect href=${away}><h1>Report</h1>
      <img src=${away}/img><iframe src=${away}/frame></iframe><meta http-equiv=refresh content="0;url=${away}/refresh">
      <style>@import "${away}/css";</style><script src=${away}/js></script><script>
      const tries = [() => localStorage, () => indexedDB.open('holdfast'), () => top.document, () => document.cookie,
        () => fetch('${away}'), () => fetch('${url}/v1/sessions', { mode: 'no-cors' }),
        () => (top.location = '${away}'), () => open('${away}').closed]
      Promise.allSettled(tries.map(async (each) => each())).then((all) => {
        document.querySelector('h1').textContent = 'Worked: ' + all.filter(({ status }) => status !== 'rejected').length
      })</script>`,
    'a.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="fetch('${away}')">
      <image href="${away}/svg"/><script>top.ran = true</script></svg>`,
  })
  const { id } = await server.createSession({ cwd: root })
  // Without the test, since here a breach of the policy is what is wanted.
  const page = await openApp(undefined, server, { url, httpCredentials: LOGIN, route: `/s/${id}/file?path=page.html` })
  const heading = page.frameLocator('iframe').frameLocator('iframe').locator('h1')
  t.equal(await heading.innerText(), 'Report')
  t.equal(await heading.evaluate((element) => getComputedStyle(element).color), 'rgb(1, 2, 3)')
  await button(page, 'Run scripts').click()
  t.equal(await heading.filter({ hasText: 'Worked' }).innerText(), 'Worked: 0')
  t.equal(connections, 0)
  // Chromium may connect ahead of a navigation that it then refuses.
  const refused = page.waitForEvent('console', (line) => /fram.*Content Security Policy/is.test(line.text()))
  await heading.evaluate((_, to) => void setTimeout(() => (location.href = to)), away)
  await refused

  await go(page, `/s/${id}/file?path=a.svg`)
  t.equal(await widthOf(page.getByAltText('a.svg')), 9)
  t.match(await page.getByAltText('a.svg').getAttribute('src'), /^data:/)
  t.equal(await page.evaluate(() => window.ran), undefined)
  t.equal(requests, 0)
})
