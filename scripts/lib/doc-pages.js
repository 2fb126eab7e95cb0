// Turns the README and docs/ into web pages, in one flat folder beside the demo page.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Marked } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';
import { root } from './shell.js';

const demo = join(root, 'examples', 'demo');

/**
 * A file's name in that folder. A licence gets an extension, so that a browser shows it.
 * @param {string} path
 */
const nameOf = (path) =>
  basename(path)
    .replace('README.md', 'index.md')
    .replace(/\.md$/, '.html')
    .replace(/^[^.]+$/, '$&.txt');

const markdown = new Marked(gfmHeadingId(), {
  walkTokens(token) {
    if (token.type === 'link' || token.type === 'image') token.href = token.href.replace(/^[^#:]+(?=#|$)/, nameOf);
  },
});

/** @param {string} path */
function render(path) {
  const content = /** @type {string} */ (markdown.parse(readFileSync(join(root, path), 'utf8')));
  const title = /<h1.*?>(.*)<\/h1>/.exec(content)?.[1].replace(/<.*?>/g, '') ?? basename(path);
  return { name: nameOf(path), title, content };
}

/** @param {string} outDir */
export function writeDocPages(outDir) {
  const docs = readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
  const files = ['README.md', ...docs, 'NOTICES.md', 'LICENSE', 'LICENSE-APACHE'];
  const pages = files.filter((path) => path.endsWith('.md')).map(render);
  // The menu follows the README's table of pages, and ends with any that are not in it.
  const order = [...pages[0].content.matchAll(/<td><a href="(.*?)"/g)].map(([, name]) => name);
  const rank = (/** @type {string} */ name) => ['index.html', ...order, name].indexOf(name);
  pages.sort((a, b) => rank(a.name) - rank(b.name));

  mkdirSync(outDir, { recursive: true });
  const template = readFileSync(join(demo, 'docs.html'), 'utf8');
  for (const page of pages) {
    const links = pages.map(
      ({ name, title }) => `<a href="${name}"${name === page.name ? ' aria-current="page"' : ''}>${title}</a>`,
    );
    /** @type {Record<string, string>} */
    const fields = { ...page, menu: links.join('\n') };
    writeFileSync(
      join(outDir, page.name),
      template.replace(/\{\{(\w+)\}\}/g, (_, field) => fields[field]),
    );
  }
  const assets = ['style.css', 'docs.css', 'logo.svg'].map((name) => `examples/demo/${name}`);
  for (const path of [...files, ...assets].filter((each) => !each.endsWith('.md'))) {
    copyFileSync(join(root, path), join(outDir, nameOf(path)));
  }
}
