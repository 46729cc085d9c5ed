// Prints a job's source, with all that it imports, as one script for a browser.
import { build } from "rolldown";

const { source } = JSON.parse(process.argv[2]);
const entry = `${process.cwd()}/entry.mjs`; // No such file: it only says where the packages are.
const { output } = await build({
  input: entry,
  platform: "browser",
  write: false,
  output: { format: "iife", minify: true },
  plugins: [
    {
      name: "entry",
      resolveId: (id) => (id === entry ? id : null),
      load: (id) => (id === entry ? source : null),
    },
  ],
});
console.log(JSON.stringify(output[0].code));
