import { useLayoutEffect, useRef } from 'preact/hooks'
import { useLoad } from '../ui/async.ts'

let katex: typeof import('./katex.ts') | undefined

async function load() {
  const module = await import('./katex.ts')
  await module.styled
  katex = module
}

/** TeX, which shows as it was written until KaTeX has loaded, and if it is not valid. */
export function Formula({ tex, block }: { tex: string; block: boolean }) {
  const element = useRef<HTMLElement>(null)
  useLoad(() => (katex ? undefined : load()), [])
  useLayoutEffect(() => {
    if (!katex?.typeset(tex, element.current!, block)) element.current!.textContent = tex
  }, [tex, block, katex])
  return <span ref={element} class={block ? 'math block' : 'math'} dir="ltr" tabIndex={block ? 0 : undefined} />
}
