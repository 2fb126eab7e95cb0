// Turns the README and docs/ into web pages, in one flat folder beside the demo page.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Marked } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';
import { root } from './shell.js';

const demo = join(root, 'examples', 'demo');

/**
 * A file's name in that folder. Source code and licences become .txt files, so that a browser shows them.
 * @param {string} path
 */
function nameOf(path) {
  const name = basename(path).replace('README.md', 'index.md').replace(/\.md$/, '.html');
  return /\.(html|css|svg|png|txt)$/.test(name) ? name : `${name}.txt`;
}

/**
 * A page, with the paths of the project's files that it links to.
 * @param {string} path
 */
function render(path) {
  /** @type {string[]} */
  const linked = [];
  /** @param {string} target */
  const relink = (target) => {
    linked.push(join(dirname(path), target));
    return nameOf(target);
  };
  const markdown = new Marked(gfmHeadingId(), {
    walkTokens(token) {
      if (token.type === 'link' || token.type === 'image') token.href = token.href.replace(/^[^#:]+(?=#|$)/, relink);
    },
  });
  const content = /** @type {string} */ (markdown.parse(readFileSync(join(root, path), 'utf8')));
  const title = /<h1.*?>(.*)<\/h1>/.exec(content)?.[1].replace(/<.*?>/g, '') ?? basename(path);
  return { name: nameOf(path), title, content, linked };
}

/** @param {string} outDir */
export function writeDocPages(outDir) {
  const docs = readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
  const pages = ['README.md', ...docs, 'NOTICES.md'].filter((path) => path.endsWith('.md')).map(render);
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
    const fields = { title: page.title, content: page.content, menu: links.join('\n') };
    writeFileSync(
      join(outDir, page.name),
      template.replace(/\{\{(\w+)\}\}/g, (_, field) => fields[field]),
    );
  }
  const assets = ['style.css', 'docs.css', 'logo.svg'].map((name) => `examples/demo/${name}`);
  for (const path of new Set([...assets, ...pages.flatMap(({ linked }) => linked)])) {
    // A dead link is for the tests to report, and does not stop the build.
    if (path.endsWith('.md') || !statSync(join(root, path), { throwIfNoEntry: false })?.isFile()) continue;
    copyFileSync(join(root, path), join(outDir, nameOf(path)));
  }
}
