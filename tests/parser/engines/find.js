// Reads a line of texts and then one /pattern/flags a line, all in Base64. Prints 0 or 1 for each text, or E.
const decode = (field) => Buffer.from(field, "base64").toString();
const [first, ...patterns] = require("fs").readFileSync(0, "utf8").trimEnd().split("\n");
const texts = first.split(",").map(decode);
for (const typed of patterns.map(decode)) {
  const end = typed.lastIndexOf("/");
  try {
    const pattern = new RegExp(typed.slice(1, end), typed.slice(end + 1));
    console.log(texts.map((text) => +(text.search(pattern) >= 0)).join(""));
  } catch {
    console.log("E");
  }
}
