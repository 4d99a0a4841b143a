// Prints, as JSON, the Khronos validator's message codes for each file that is named.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

// A small file's Buffer is a slice of a shared pool, and the validator would read from its start.
const read = (file) => new Uint8Array(fs.readFileSync(file));

async function codes(file) {
  const beside = async (uri) => read(path.join(path.dirname(file), decodeURIComponent(uri)));
  const report = await validator.validateBytes(read(file), {
    maxIssues: 0,
    externalResourceFunction: beside,
  });
  return report.issues.messages.map((message) => message.code);
}

Promise.all(process.argv.slice(2).map(codes)).then((all) => console.log(JSON.stringify(all)));
