const defaultQuery = `# Ctrl-Enter runs the query.
# Ctrl-Space completes a name.
{
  facts(first: 10) {
    nodes {
      sentence
      confidence
      support
      evidence(first: 1) { subject { url } }
    }
  }
}
`;

// Built from the origin, because fetch refuses a URL that holds a password.
const url = location.origin + location.pathname;
const fetcher = GraphiQL.createFetcher({
  url,
  subscriptionUrl: url.replace(/^http/, "ws"),
  enableIncrementalDelivery: false,
});

ReactDOM.createRoot(document.getElementById("graphiql")).render(
  React.createElement(GraphiQL, { fetcher, defaultQuery }),
);
