// Prints, as JSON, the Khronos validator's message codes for each file that is named.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

async function codes(file) {
  const beside = async (uri) => fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri)));
  const report = await validator.validateBytes(fs.readFileSync(file), {
    maxIssues: 0,
    externalResourceFunction: beside,
  });
  return report.issues.messages.map((message) => message.code);
}

Promise.all(process.argv.slice(2).map(codes)).then((all) => console.log(JSON.stringify(all)));
