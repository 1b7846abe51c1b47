import { useEffect, useState } from 'preact/hooks'
import { errorText } from '../language/errors.ts'

export interface Loaded<Value> {
  value?: Value
  error?: string
  loading: boolean
  reload: () => void
}

/** Runs `load` whenever `inputs` change. The last value stays meanwhile, and a late answer is dropped. */
export function useLoad<Value>(load: () => Promise<Value> | undefined, inputs: unknown[]): Loaded<Value> {
  const [state, setState] = useState<Omit<Loaded<Value>, 'reload'>>({ loading: true })
  const [attempt, setAttempt] = useState(0)
  useEffect(() => {
    let wanted = true
    const loading = load()
    setState(({ value }) => ({ value, loading: !!loading }))
    loading?.then(
      (value) => wanted && setState({ value, loading: false }),
      (error) => wanted && setState(({ value }) => ({ value, error: errorText(error), loading: false })),
    )
    return () => void (wanted = false)
  }, [...inputs, attempt])
  return { ...state, reload: () => setAttempt((count) => count + 1) }
}

/** Something that the user starts, which takes time and can fail. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false })
  function run(action: () => Promise<unknown>) {
    if (state.busy) return
    setState({ busy: true })
    action().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: errorText(error) }),
    )
  }
  const submit = (action: () => Promise<unknown>) => (event: Event) => {
    event.preventDefault()
    run(action)
  }
  return { ...state, run, submit }
}

/** A command that is acknowledged sooner than this never shows as waiting. */
export const SLOW_MS = 600

/** True once `condition` has held for `ms`, so that short blips show nothing. */
export function useAfter(condition: boolean, ms: number) {
  const [held, setHeld] = useState(false)
  useEffect(() => {
    if (!condition) return setHeld(false)
    const timer = setTimeout(() => setHeld(true), ms)
    return () => clearTimeout(timer)
  }, [condition])
  return condition && held
}

export function useNow(everyMs: number) {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return now
}
