// CPU time and memory are read from /proc, so these run on Linux only.
import { readdirSync, readFileSync } from 'node:fs'

export const percentile = (values, rank) => values.toSorted((a, b) => a - b)[Math.floor(values.length * rank)]
export const median = (values) => percentile(values, 0.5)

/** In milliseconds. The monotonic clock is the same in every process of a machine. */
export const now = () => Number(process.hrtime.bigint()) / 1e6

export async function timed(work) {
  const start = now()
  await work()
  return { ms: now() - start }
}

/** Of all of a process's threads, in user and kernel mode. */
export const cpuMs = (pid) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')) / 1e6,
    0,
  )

/** Takes turns between the trials, so that a slow moment hits all alike. Gives each trial's medians, by name. */
export async function interleaved(trials, { rounds, warmUp = 1 }) {
  const results = Object.fromEntries(Object.keys(trials).map((name) => [name, []]))
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, trial] of Object.entries(trials)) {
      const result = await trial()
      if (round >= 0) results[name].push(result)
    }
  }
  const medians = (list) =>
    Object.fromEntries(Object.keys(list[0]).map((key) => [key, median(list.map((result) => result[key]))]))
  return Object.fromEntries(Object.entries(results).map(([name, list]) => [name, medians(list)]))
}

export const figure = (number) => Number(number.toPrecision(3)).toLocaleString('en')

const row = (measure, value, detail, target, met) => ({
  measure,
  value: detail ? `${value} (${detail})` : value,
  target,
  met,
})
export const atLeast = (measure, ratio, target, detail) =>
  row(measure, `${figure(ratio)}x`, detail, `${target}x or more`, ratio >= target)
export const within = (measure, ratio, target, detail) =>
  row(measure, `${figure(ratio)}x`, detail, `within ${target}x`, ratio <= target)
export const under = (measure, amount, target, unit, detail) =>
  row(measure, `${figure(amount)} ${unit}`, detail, `under ${target} ${unit}`, amount < target)
