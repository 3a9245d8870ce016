// Preloaded into the real camofox server, this gives it Chromium in place of
// Camoufox, which cannot be downloaded where the tests run. The path of
// Chromium is the server's first argument.
import module from "node:module";

const [, server, executablePath] = process.argv;
const { firefox, chromium } = module.createRequire(server)("playwright-core");
const args = ["gaia-url", "autofill-server-url"].map((name) => `--${name}=http://pacfetch.invalid:1/`); // no calling home
firefox.launch = ({ proxy }) => chromium.launch({ proxy, executablePath, args });

const source = "export const launchOptions = async ({ proxy }) => ({ proxy: proxy || undefined }), Camoufox = undefined;";
module.registerHooks({
	resolve(name, context, next) {
		if (name !== "camoufox-js") return next(name, context);
		return { shortCircuit: true, url: `data:text/javascript;base64,${btoa(source)}` };
	},
});
