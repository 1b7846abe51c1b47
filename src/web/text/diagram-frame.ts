// Runs in `diagram.html`, after Mermaid: a sandbox with no origin and no network. It turns a diagram's source into SVG.
import type { Mermaid } from 'mermaid'

declare const mermaid: Mermaid

export interface DiagramJob {
  source: string
  dark: boolean
}

export interface Drawing {
  svg: string
  width: number
  height: number
}

async function draw({ source, dark }: DiagramJob): Promise<Drawing> {
  const theme = dark ? 'dark' : 'neutral'
  mermaid.initialize({ startOnLoad: false, securityLevel: 'strict', suppressErrorRendering: true, theme })
  const { svg } = await mermaid.render('diagram', source)
  // Mermaid writes HTML, and a picture must be XML.
  const picture = new DOMParser().parseFromString(svg, 'text/html').querySelector('svg')!
  const { width, height } = picture.viewBox.baseVal
  return { svg: new XMLSerializer().serializeToString(picture), width, height }
}

addEventListener('message', ({ source, data, ports: [port] }: MessageEvent<DiagramJob>) => {
  if (source !== parent) return
  void draw(data)
    .catch(() => undefined)
    .then((drawing) => port!.postMessage(drawing))
})
