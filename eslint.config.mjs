import js from "@eslint/js";

export default [
  { ignores: ["**/*", "!src/", "!src/**/", "!src/railsense/reporting/static/**/*.js"] },
  js.configs.recommended,
  {
    // A page's scripts share one scope, so the type checker is the one that finds undefined names.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A user's text must stay text: use element().",
        })),
      ],
    },
  },
];
