// Runs the benchmarks that are named, or all but the ten-minute soak, and prints their rows as Markdown.
import { readdirSync } from 'node:fs'

const all = readdirSync(new URL('.', import.meta.url)).flatMap((file) => file.match(/^(?!index)(.+)\.js$/)?.[1] ?? [])
const named = process.argv.slice(2)
const unknown = named.find((name) => !all.includes(name))
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${all.join(', ')}`)

for (const name of named.length > 0 ? named : all.filter((each) => each !== 'soak')) {
  const rows = await (await import(`./${name}.js`)).default()
  console.log(`\n## ${name}\n\n| Measure | Result | Target | |\n|---|---|---|---|`)
  for (const { measure, value, target = '', met } of rows) {
    console.log(`| ${measure} | ${value} | ${target} | ${met === undefined ? '' : met ? 'met' : '**missed**'} |`)
  }
}
process.exit()
