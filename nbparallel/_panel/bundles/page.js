var qn=Object.create;var Ve=Object.defineProperty;var Jn=Object.getOwnPropertyDescriptor;var Vn=Object.getOwnPropertyNames;var Kn=Object.getPrototypeOf,Yn=Object.prototype.hasOwnProperty;var Qn=(n,e)=>()=>{try{return e||n((e={exports:{}}).exports,e),e.exports}catch(t){throw e=0,t}};var Zn=(n,e,t,o)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of Vn(e))!Yn.call(n,r)&&r!==t&&Ve(n,r,{get:()=>e[r],enumerable:!(o=Jn(e,r))||o.enumerable});return n};var Xn=(n,e,t)=>(t=n!=null?qn(Kn(n)):{},Zn(e||!n||!n.__esModule?Ve(t,"default",{value:n,enumerable:!0}):t,n));var pn=Qn((Vt,ln)=>{"use strict";var I=[[{color:"0, 0, 0",class:"ansi-black"},{color:"187, 0, 0",class:"ansi-red"},{color:"0, 187, 0",class:"ansi-green"},{color:"187, 187, 0",class:"ansi-yellow"},{color:"0, 0, 187",class:"ansi-blue"},{color:"187, 0, 187",class:"ansi-magenta"},{color:"0, 187, 187",class:"ansi-cyan"},{color:"255,255,255",class:"ansi-white"}],[{color:"85, 85, 85",class:"ansi-bright-black"},{color:"255, 85, 85",class:"ansi-bright-red"},{color:"0, 255, 0",class:"ansi-bright-green"},{color:"255, 255, 85",class:"ansi-bright-yellow"},{color:"85, 85, 255",class:"ansi-bright-blue"},{color:"255, 85, 255",class:"ansi-bright-magenta"},{color:"85, 255, 255",class:"ansi-bright-cyan"},{color:"255, 255, 255",class:"ansi-bright-white"}]],at=/(https?:\/\/(?:[A-Za-z0-9#;/?:@=+$',_.!~*()[\]-]|&amp;|%[A-Fa-f0-9]{2})+)/gm,De=class n{static escapeForHtml(e){return new n().escapeForHtml(e)}static linkify(e){return new n().linkify(e)}static ansiToHtml(e,t){return new n().ansiToHtml(e,t)}static ansiToJson(e,t){return new n().ansiToJson(e,t)}static ansiToText(e,t){return new n().ansiToText(e,t)}constructor(){this.fg=this.bg=this.fg_truecolor=this.bg_truecolor=this.link=null,this.bright=0,this.decorations=[]}setupPalette(){this.PALETTE_COLORS=[];for(let l=0;l<2;++l)for(let u=0;u<8;++u)this.PALETTE_COLORS.push(I[l][u].color);let e=[0,95,135,175,215,255],t=(l,u,f)=>e[l]+", "+e[u]+", "+e[f],o,r,i;for(let l=0;l<6;++l)for(let u=0;u<6;++u)for(let f=0;f<6;++f)this.PALETTE_COLORS.push(t(l,u,f));let s=8;for(let l=0;l<24;++l,s+=10)this.PALETTE_COLORS.push(s+", "+s+", "+s)}escapeForHtml(e){return e.replace(/[&<>\"]/gm,t=>t=="&"?"&amp;":t=='"'?"&quot;":t=="<"?"&lt;":t==">"?"&gt;":"")}linkify(e){return e.replace(at,t=>`<a href="${t}">${t}</a>`)}ansiToHtml(e,t){return this.process(e,t,!0)}ansiToJson(e,t){return t=t||{},t.json=!0,t.clearLine=!1,this.process(e,t,!0)}ansiToText(e,t){return this.process(e,{hyperlinks:!!(t&&t.hyperlinks)},!1)}process(e,t,o){let r=this;t==null&&(t={});let i=e.split(t.hyperlinks?/\033\[|(?=\033\]8;)/:/\033\[/),s=i.shift();t.hyperlinks&&/^\033\]8;/.test(s)&&(i.unshift(s),s=""),t.clearLine=/\r/.test(e);let l=i.map(u=>this.processChunk(u,t,o));if(t&&t.json){let u=r.processChunkJson("",t);return u.content=s,u.clearLine=t.clearLine,l.unshift(u),t.remove_empty&&(l=l.filter(f=>!f.isEmpty())),l}else l.unshift(s);return l.join("")}processChunkJson(e,t,o){t=typeof t>"u"?{}:t;let r=t.use_classes=typeof t.use_classes<"u"&&t.use_classes,i=t.key=r?"class":"color",s={content:e,fg:null,bg:null,fg_truecolor:null,bg_truecolor:null,isInverted:!1,clearLine:t.clearLine,decoration:null,decorations:[],was_processed:!1,isEmpty:()=>!s.content};t.hyperlinks&&(s.link=null);let l=e.match(/^([!\x3c-\x3f]*)([\d;]*)([\x20-\x2c]*[\x40-\x7e])([\s\S]*)/m),u=t.hyperlinks&&e.match(/^\x1B\]8;[^;\x07\x1B]*;([^\x07\x1B]*)(?:\x07|\x1B\\)([\s\S]*)/);if(u&&(l=[e,"","","m",u[2]]),!l)return s;let f=s.content=l[4],d=u?[]:l[2].split(";");if(l[1]!==""||l[3]!=="m"||!o)return s;let c=this;for(u&&(c.link=u[1]||null);d.length>0;){let m=d.shift(),p=parseInt(m);if(isNaN(p)||p===0)c.fg=c.bg=null,c.decorations=[];else if(p===1)c.addDecoration("bold");else if(p===2)c.addDecoration("dim");else if(p===3)c.addDecoration("italic");else if(p===4)c.addDecoration("underline");else if(p===5)c.addDecoration("blink");else if(p===7)c.addDecoration("reverse");else if(p===8)c.addDecoration("hidden");else if(p===9)c.addDecoration("strikethrough");else if(p===21)c.removeDecoration("bold");else if(p===22)c.removeDecoration("bold"),c.removeDecoration("dim");else if(p===23)c.removeDecoration("italic");else if(p===24)c.removeDecoration("underline");else if(p===25)c.removeDecoration("blink");else if(p===27)c.removeDecoration("reverse");else if(p===28)c.removeDecoration("hidden");else if(p===29)c.removeDecoration("strikethrough");else if(p===39)c.fg=null;else if(p===49)c.bg=null;else if(p>=30&&p<38)c.fg=I[0][p%10][i];else if(p>=90&&p<98)c.fg=I[1][p%10][i];else if(p>=40&&p<48)c.bg=I[0][p%10][i];else if(p>=100&&p<108)c.bg=I[1][p%10][i];else if(p===38||p===48){let _=p===38;if(d.length>=1){let y=d.shift();if(y==="5"&&d.length>=1){let b=parseInt(d.shift());if(b>=0&&b<=255)if(!r)this.PALETTE_COLORS||c.setupPalette(),_?c.fg=this.PALETTE_COLORS[b]:c.bg=this.PALETTE_COLORS[b];else{let g=b>=16?"ansi-palette-"+b:I[b>7?1:0][b%8].class;_?c.fg=g:c.bg=g}}else if(y==="2"&&d.length>=3){let b=parseInt(d.shift()),g=parseInt(d.shift()),h=parseInt(d.shift());if(b>=0&&b<=255&&g>=0&&g<=255&&h>=0&&h<=255){let x=b+", "+g+", "+h;r?_?(c.fg="ansi-truecolor",c.fg_truecolor=x):(c.bg="ansi-truecolor",c.bg_truecolor=x):_?c.fg=x:c.bg=x}}}}}if(c.fg!=="ansi-truecolor"&&(c.fg_truecolor=null),c.bg!=="ansi-truecolor"&&(c.bg_truecolor=null),c.fg===null&&c.bg===null&&c.decorations.length===0&&c.link===null)return s;{let m=[],p=[],_={};return s.fg=c.fg,s.bg=c.bg,s.fg_truecolor=c.fg_truecolor,s.bg_truecolor=c.bg_truecolor,s.decorations=c.decorations,s.decoration=c.decorations.slice(-1).pop()||null,t.hyperlinks&&(s.link=c.link),s.was_processed=!0,s}}processChunk(e,t,o){t=t||{};let r=this.processChunkJson(e,t,o),i=t.use_classes;if(r.decorations=r.decorations.filter(m=>{if(m==="reverse"){r.fg||(r.fg=I[0][7][i?"class":"color"]),r.bg||(r.bg=I[0][0][i?"class":"color"]);let p=r.fg;r.fg=r.bg,r.bg=p;let _=r.fg_truecolor;return r.fg_truecolor=r.bg_truecolor,r.bg_truecolor=_,r.isInverted=!0,!1}return!0}),t.json)return r;if(r.isEmpty())return"";if(!r.was_processed)return r.content;let s=[],l=[],u=[],f={},d=m=>{let p=[],_;for(_ in m)m.hasOwnProperty(_)&&p.push("data-"+_+'="'+this.escapeForHtml(m[_])+'"');return p.length>0?" "+p.join(" "):""};r.isInverted&&(f["ansi-is-inverted"]="true"),r.fg&&(i?(s.push(r.fg+"-fg"),r.fg_truecolor!==null&&(f["ansi-truecolor-fg"]=r.fg_truecolor,r.fg_truecolor=null)):s.push("color:rgb("+r.fg+")")),r.bg&&(i?(s.push(r.bg+"-bg"),r.bg_truecolor!==null&&(f["ansi-truecolor-bg"]=r.bg_truecolor,r.bg_truecolor=null)):s.push("background-color:rgb("+r.bg+")")),r.decorations.forEach(m=>{if(i){l.push("ansi-"+m);return}m==="bold"?l.push("font-weight:bold"):m==="dim"?l.push("opacity:0.5"):m==="italic"?l.push("font-style:italic"):m==="hidden"?l.push("visibility:hidden"):m==="strikethrough"?u.push("line-through"):u.push(m)}),u.length&&l.push("text-decoration:"+u.join(" "));let c=r.content;return(!r.link||s.length||l.length||Object.keys(f).length)&&(i?c='<span class="'+s.concat(l).join(" ")+'"'+d(f)+">"+c+"</span>":c='<span style="'+s.concat(l).join(";")+'"'+d(f)+">"+c+"</span>"),r.link&&/^(https?|ftp|mailto|file):/i.test(r.link)&&(c='<a href="'+r.link.replace(/"/g,"&quot;")+'">'+c+"</a>"),c}addDecoration(e){this.decorations.indexOf(e)<0&&this.decorations.push(e)}removeDecoration(e){let t=this.decorations.indexOf(e);for(;t>=0;)this.decorations.splice(t,1),t=this.decorations.indexOf(e)}};ln.exports=De});var v,Ye,et,R,Ee,de,Qe,le,Ze,Ne,$e,Xe,ee=Symbol.for("pv"),fe={},me=[],nt=/^m(i|n|o|s|text|space)$/,en=Array.isArray,nn=me.slice,q=Object.assign;function W(n){n&&n.parentNode&&n.remove()}function pe(n,e,t,o,r){var i={type:n,props:e,key:t,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:ee,__v:r||++Ye,__i:-1,__u:0};return!r&&v.vnode&&v.vnode(i),i}function k(n){return n.children}function ce(n,e){this.props=n,this.context=e,this.__g=0}function J(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&J(n.__,n.__i+1)}function Pe(n){(8&n.__g||(n.__g|=8,R.push(n),de++))&&Ee==v.debounceRendering||((Ee=v.debounceRendering)||queueMicrotask)(tn)}function tn(){try{for(var n,e,t,o,r,i,s,l=1;R.length;)if(v.__k&&v.__k(),R.length>l&&R.sort(Qe),n=R.shift(),l=R.length,n&&8&n.__g&&(r=n.__P)&&(o=(e=n.__v).__e,i=[],s=[],(t=q({constructor:ee},e)).__v=e.__v+1,v.vnode&&v.vnode(t),Le(r,t,e,n.__n,r.namespaceURI,32&e.__u?[o]:null,i,o||J(e),32&e.__u,s),t.__v=e.__v,t.__.__k[t.__i]=t,an(i,t,s),e.__=e.__e=null,t.__e!=o))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(de=R.length)&&(Ee||queueMicrotask)(tn)}}function rn(n,e,t,o,r,i,s,l,u,f,d){var c,m,p,_,y,b,g,h=o.__k||me;for(en(e)||(e=[e]),u=tt(t,e,h,u,b=e.length),c=0;c<b;c++)(p=t.__k[c])!=null&&(m=~p.__i&&h[p.__i]||fe,p.__i=c,g=Le(n,p,m,r,i,s,l,u,f,d),_=p.__e,(m.ref!=p.ref||8&m.__u)&&(m.ref&&Oe(m.ref,null,p,m),p.ref&&d.push(p.ref,p.__c||_,p)),y=y||_,!(4&p.__u)||p.__v&&u&&u==m.__e&&typeof p.type=="function"?typeof p.type=="function"&&g!==void 0?u=g:_&&(u=_.nextSibling):u=on(p,u,n,!m.__v),m.__&&(m.__=m.__e=null),p.__u&=-21);return t.__e=y,u}function tt(n,e,t,o,r){var i,s,l,u,f,d,c,m,p,_=t.length,y=_,b=0,g=0,h=n.__k=Array(r);for(i=0;i<r;i++)(s=e[i])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=h[i]=pe(null,s):en(s)?s=h[i]=pe(k,{children:s}):s.constructor===ee&&s.__b?s=h[i]=pe(s.type,s.props,s.key,s.ref,s.__v):h[i]=s,u=i+b,s.__=n,s.__b=n.__b+1,l=null,~(f=s.__i=rt(s,t,u,y))&&(y--,(l=t[f])&&(l.__u|=2)),l&&l.__v?(s.__u|=16,f==u-1?b--:f==u+1?b++:f!=u&&(f>u?b--:b++,g=1)):(~f||(r>_?b--:r<_&&b++),typeof s.type!="function"&&(s.__u|=4))):h[i]=null;if(g){for(d=[],c=[],i=0;i<r;i++)if((s=h[i])&&16&s.__u){for(b=0,m=d.length;b<m;)d[p=b+m>>1]<s.__i?b=p+1:m=p;d[b]=s.__i,c[i]=b+1}for(b=d.length;i--;)c[i]&&(c[i]==b?b--:h[i].__u|=4)}if(y)for(i=0;i<_;i++)!(l=t[i])||2&l.__u||(l.__e==o&&(o=J(l)),je(l,l));return o}function on(n,e,t,o){var r,i,s,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(i=0;i<r.length;i++)(s=r[i])&&(s.__=n,e=on(s,e,t,!1));return e}for(e&&!e.parentNode&&(e=J(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!o&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function rt(n,e,t,o){var r,i=n.key,s=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&i==null||u&&i==l.key&&s==l.type)return t;if(o>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&i==l.key&&s==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&i==l.key&&s==l.type)return r}return-1}function Ke(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function ae(n,e,t,o,r){var i,s;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof o=="string"&&(n.style.cssText=o=""),o)for(e in o)t&&e in t||Ke(n.style,e);if(t)for(e in t)o&&t[e]===o[e]||Ke(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof o=="function"||(s=$e[e]||($e[e]=ot(e)),(n.__a||(n.__a={}))[e]=Ne,i=e!=(e=e.replace(Ze,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,s,i):n.removeEventListener(e,s,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function ot(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[le]==null)e[le]=Ne++;else if(e[le]<this.__a[n])return;return t(v.event?v.event(e):e)}}}function Le(n,e,t,o,r,i,s,l,u,f){var d,c,m,p,_,y,b,g,h,x,w,Te,Ge,We,B,qe,D,G,A=e.type;if(e.constructor!==ee)return null;128&t.__u&&(u=32&t.__u,d=t.__c.__z)&&(e.__u|=u,c=i=[],d.nodeType==8?l=ue(d,i):i.push(d),l=i[0]||l),(d=v.__b)&&d(e);e:if(typeof A=="function"){m=s.length;try{if(g=e.props,h=(d=A.prototype)&&d.render,x=(d=A.contextType)&&o[d.__c],w=d?x?x.props.value:d.__:o,(p=t.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(h?e.__c=p=new A(g,w):(e.__c=p=new ce(g,w),p.constructor=A,p.render=st),x&&x.sub(p),p.state||(p.state={}),p.__n=o,p.__g|=8,p.__h=[],p.__k=[]),h&&(p.__s||(p.__s=p.state),A.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=q({},p.__s)),q(p.__s,A.getDerivedStateFromProps(g,p.__s)))),_=p.props,y=p.state,p.__v=e,t.__c){if(g!==_&&h&&!A.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(g,w),e.__v==t.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(g,p.__s,w)===!1){e.__v!=t.__v&&(p.props=g,p.state=p.__s,p.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(L){L&&(L.__=e)}),me.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&s.push(p),l=J(t);break e}p.componentWillUpdate&&p.componentWillUpdate(g,p.__s,w),h&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(_,y,b)})}else h&&!A.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),h&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=w,p.props=g,p.__P=n,p.__g&=-5,Te=v.__r,Ge=h?1:25;do p.__g&=-9,Te&&Te(e),d=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--Ge);h&&(me.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(o=q({},o,p.getChildContext())),h&&t.__c&&p.getSnapshotBeforeUpdate&&(b=p.getSnapshotBeforeUpdate(_,y)),We=d&&d.type===k&&d.key==null?d.props.children:d,g.__P&&(d=l,r=(n=g.__P).namespaceURI,u=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function(L){L&&je(L,L)}),t.__k=null),l=t.__k&&J(t,0)),l=rn(n,We,e,t,o,r,i,s,l,u,f),g.__P&&(e.__e=null,l=d),e.__u&=-161,c&&c.some(W),p.__h.length&&s.push(p),1&p.__g&&(p.__g&=-4)}catch(L){if(s.length=m,e.__v=null,u||i)if(L&&L.then){if(e.__u|=128|u,i){for(~(D=i.indexOf(l||void 0))||(D=i.length);(G=i[D-1])&&G.nodeType==8;)D--;for(;D<i.length;D++)if(G=i[D])if(i[D]=null,B){if(G==qe)break}else{if(G.nodeType!=8)break;G.data.startsWith("$s")&&(qe=ue(B=G))}}if(!B){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;B=l}(d=ue(B=e.__c.__z||(e.__c.__z=B)))?(e.__e=B,l=d):e.__e=l,l=l&&l.nextSibling}else i&&i.some(W);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Je){Je&&(Je.__=e)}),L&&L.then||sn(e),(d=t.__c)&&d.__v!=e&&((e.__c=d).__v=e),v.__e(L,e,t)}}else l=e.__e=it(t.__e,e,t,o,r,i,s,u,f,n);return(d=v.diffed)&&d(e),l}function ue(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function sn(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(sn))}function an(n,e,t){for(var o=0;o<t.length;)Oe(t[o++],t[o++],t[o++]);v.__c&&v.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(i){i.call(r)})}catch(i){v.__e(i,r.__v)}})}function it(n,e,t,o,r,i,s,l,u,f){var d,c,m,p,_,y,b,g,h=t.props||fe,x=e.props,w=e.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(d=0;d<i.length;d++)if((_=i[d])&&(w?_.localName==w:_.nodeType==3)){n=_,i[d]=null;break}}if(!n){if(g=f.ownerDocument||document,!w)return g.createTextNode(x);n=g.createElementNS(r,w,x.is?x:f),l&&(v.__m&&v.__m(e,i),l=!1),i=null}if(w){if(f=w=="template"&&n.content||n,i=w=="textarea"&&x.defaultValue!=null?null:i&&nn.call(f.childNodes),!l&&i)for(h={},d=0;d<n.attributes.length;d++)h[(_=n.attributes[d]).name]=_.value;for(d in h)_=h[d],d=="dangerouslySetInnerHTML"?m=_:d=="children"||d in x||d=="value"&&"defaultValue"in x||d=="checked"&&"defaultChecked"in x||ae(n,d,null,_,r);for(d in x)_=x[d],d=="children"?p=_:d=="dangerouslySetInnerHTML"?c=_:d=="value"?y=_:d=="checked"?b=_:l&&typeof _!="function"||h[d]===_||ae(n,d,_,h[d],r);c?(l||m&&(c.__html==m.__html||c.__html==n.innerHTML)||(n.innerHTML=c.__html),e.__k=[]):(m&&(n.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&nt.test(w))&&(r="http://www.w3.org/1999/xhtml"),rn(f,p,e,t,o,r,i,s,i?i[0]:t.__k&&J(t,0),l,u),i&&i.some(W)),l&&w!="textarea"||(d="value",w=="progress"&&y==null?n.removeAttribute(d):y==null||y===n[d]&&(w!="progress"||y)||ae(n,d,y,h[d],r),d="checked",b!=null&&b!=n[d]&&ae(n,d,b,h[d],r))}else h===x||l&&n.data==x||(n.data=x);return n}function Oe(n,e,t,o){try{typeof n=="function"?e?e.__x=n(e)||1:o&&(o=o.__c||o.__e)&&(e=o.__x)&&(o.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){v.__e(r,t)}}function je(n,e,t){var o,r,i,s;if(v.unmount&&v.unmount(n),!(o=n.ref)||o.current&&o.current!=n.__e||Oe(o,null,e,n),o=n.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(l){v.__e(l,e)}o.__P=o.__n=null}if(o=n.__k)for(s=0;s<o.length;s++)o[s]&&je(o[s],e,typeof n.type!="function"||t&&!n.props.__P);t||((o=n.__c)&&(o=o.__z)&&(r=ue(o,i=[]))&&(o==n.__e&&i.some(W),W(r),W(o)),W(n.__e)),n.__e=n.__c=n.__=null}function st(n,e,t){return this.constructor(n,t)}function Ae(n,e){var t,o,r,i;v.__&&v.__(n,e),e.nodeType==9&&(e=e.documentElement),o=(t=n&&32&n.__u)?null:e.__k,e.__k=pe(k,{children:[n]}),r=[],i=[],Le(e,e.__k,o||fe,fe,e.namespaceURI,o?null:e.firstChild?nn.call(e.childNodes):null,r,o?o.__e:e.firstChild,t,i),an(r,e.__k,i),e.__k.props.children=null}function Me(n){function e(t){var o,r;return this.getChildContext||(o=new Set,(r={})[e.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=function(i){this.props.value!=i.value&&o.forEach(function(s){s.__g|=4,Pe(s)})},this.sub=function(i){o.add(i);var s=i.componentWillUnmount;i.componentWillUnmount=function(){o.delete(i),s&&s.call(i)}}),t.children}return e.__c="__cC"+Xe++,e.__=n,e.Provider=(e.Consumer=function(t,o){return t.children(o)}).contextType=e,e}v={__e:function(n,e,t,o){for(var r,i,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw de=0,n}},Ye=0,et=function(n){return n!=null&&n.constructor===ee},ce.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),typeof n=="function"&&(n=n(q({},t),this.props)),n&&(q(t,n),this.__v&&(e&&this.__k.push(e),Pe(this)))},ce.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),Pe(this))},ce.prototype.render=k,R=[],de=0,Qe=function(n,e){return n.__v.__b-e.__v.__b},le=Symbol(),Ze=/(PointerCapture)$|Capture$/i,Ne=0,$e={},Xe=0;var un=Xn(pn()),lt=["black","red","green","yellow","blue","magenta","cyan","white"];function ne(n){return un.default.ansiToJson(n,{use_classes:!0,remove_empty:!0,hyperlinks:!0}).map(e=>{let[t,o]=[cn(e.fg,e.fg_truecolor),cn(e.bg,e.bg_truecolor)],r=s=>e.decorations.includes(s),i={...t&&{color:t},...o&&{background:`color-mix(in srgb, ${o} 35%, transparent)`},...r("bold")&&{fontWeight:"bold"},...r("dim")&&{opacity:"0.7"},...r("italic")&&{fontStyle:"italic"},...r("underline")&&{textDecoration:"underline"}};return{text:e.content,style:i}})}function cn(n,e){let t=n?.split("-").at(-1)??"";return lt.includes(t)?`var(--nbp-ansi-${t})`:t==="truecolor"?`rgb(${e})`:n?.startsWith("ansi-palette-")?pt(Number(t)):void 0}function pt(n){let e=[36,6,1].map(t=>Math.floor((n-16)/t)%6).map(t=>t&&55+40*t);return`rgb(${(n<232?e:Array(3).fill(8+10*(n-232))).join()})`}var dn=2e3,ct=300,te=class{lines=[];seen=0;keys=0;unfinished=new Map;add(e){for(let[t,o,r,i]of e.filter(([s])=>s>this.seen).reverse()){this.seen&&t>this.seen+1&&(this.unfinished.clear(),this.newLine(0,"note").pieces.push({text:"\u2026 some output is left out here",style:{}})),this.seen=t;for(let{text:s,style:l}of ne(i))s.split(/([\r\n])/).forEach(u=>u&&this.write(o,r,{text:u,style:l}))}if(this.lines.length>dn){this.lines=this.lines.slice(-dn);let t=this.lines[0].key;this.unfinished=new Map([...this.unfinished].filter(([,{line:o}])=>o.key>=t))}}write(e,t,o){let r=`${e} ${t}`,i=this.unfinished.get(r)??{line:this.newLine(e,t),returned:!1};if(this.unfinished.set(r,i),o.text===`
`)this.unfinished.delete(r);else if(o.text==="\r")i.returned=!0;else{let s={...o,text:o.text.replaceAll("\b","")};i.line.pieces=i.returned?[s]:[...i.line.pieces.slice(-ct),s],i.returned=!1}}newLine(e,t){let o={key:this.keys++,engine:e,stream:t,pieces:[]};return this.lines.push(o),o}};var ut=1e3,dt=5e3,ft=1500,_e=class{constructor(e,t,o){this.transport=e;this.changed=o;this.observer=new IntersectionObserver(r=>{this.onScreen=r.at(-1).isIntersecting,this.wake()}),this.observer.observe(t),document.addEventListener("visibilitychange",this.wake),window.addEventListener("online",this.wake),this.unsubscribe=e.subscribe?.(r=>this.take(r))}transport;changed;update;notice="";unheard=[];tail=new te;sections=[];onScreen=!1;asking=!1;failures=0;timer;observer;unsubscribe;dispose(){this.onScreen=!1,this.changed=()=>{},clearTimeout(this.timer),this.observer.disconnect(),document.removeEventListener("visibilitychange",this.wake),window.removeEventListener("online",this.wake),this.unsubscribe?.()}show(e){this.sections=e,this.wake()}async act(e,t){let o=setTimeout(()=>{this.unheard=this.transport.queues?[...this.unheard,t]:[],this.changed()},ft),r=await this.transport.ask({...e,runtime:this.update?.summary?.runtime??""}).catch(()=>({error:`"${t}" was not sent, as the connection was down. Click it again.`}));clearTimeout(o),this.unheard=this.unheard.filter(i=>i!==t),this.notice=r.error??"",this.wake()}tell(e){this.notice=e,this.changed()}get visible(){return this.onScreen&&!document.hidden}wake=()=>{this.changed(),this.poll()};async poll(){if(clearTimeout(this.timer),!this.visible||this.asking)return;this.asking=!0;let{sections:e,tail:t}=this,o=await this.transport.ask({ask:"update",sections:e,logs_after:t.seen}).catch(mt);this.asking=!1,this.failures=o.error?this.failures+1:0,this.take(o);let r=e===this.sections?Math.min(ut*1.5**this.failures,dt):0;this.timer=setTimeout(()=>{this.poll()},r)}take(e){if(e.error)this.update={...this.update,error:e.error};else{let t=e.summary?.runtime!==this.update?.summary?.runtime,o=t&&this.tail.seen>0;t&&(this.tail=new te,this.notice=""),this.tail.add(o?[]:e.logs??[]),this.update=e}this.visible&&this.changed()}};function mt(n){return{error:`No connection: ${n instanceof Error?n.message:String(n)}`}}var re=["tasks","engines","hardware","store","logs","timeline"],be=["finished","stopped","failed","cancelled","skipped","running","waiting"];var ge=class{constructor(e){this.root=e;let t=({clientX:o,clientY:r})=>{[this.at,this.movedAt]=[{x:o,y:r},performance.now()]};e.addEventListener("pointermove",t),e.addEventListener("pointerdown",t),e.addEventListener("pointerleave",()=>this.at=void 0)}root;at;movedAt=-1/0;slid;get holdsOrder(){return this.at!==void 0&&performance.now()-this.movedAt<2500}during(e){let t=this.underPointer();e();let o=this.underPointer();o&&o!==t&&(this.slid={button:o,at:performance.now()})}hasMissed({detail:e,currentTarget:t}){return e>0&&this.slid?.button===t&&performance.now()-this.slid.at<1e3}underPointer(){let e=this.root.getRootNode();return this.at&&e.elementFromPoint?.(this.at.x,this.at.y)?.closest(".nbp-action")}};function fn(n,e){let t=()=>n.getRootNode().activeElement,o=[];for(let r=t();r&&n.contains(r);r=r.parentElement)(o.length===0||r.hasAttribute("tabindex"))&&o.push(r);e(),n.contains(t()??null)||o.find(r=>r.isConnected)?.focus({preventScroll:!0})}function T(n){return n.toLocaleString("en-US")}function P(n,e){return`${T(n)} ${e}${n===1?"":"s"}`}function M(n,e){return n==null?"n/a":`${Math.round(n)}${e}`}function j(n){if(n==null)return"n/a";let e=n;for(let t of["B","kB","MB","GB"]){if(e<999.5)return`${he(e)} ${t}`;e/=1e3}return`${he(e)} TB`}function V(n){if(n<1)return`${he(n*1e3)} ms`;if(n<120)return`${he(n)} s`;let e=Math.round(n/60);return e<60?`${e} min`:`${Math.floor(e/60)} h ${e%60} min`}function Q(n){return n.replace(/^(%%remote|%%parallel) \[\d+\]$/,"$1")}function S(...n){return n.filter(Boolean).join(" \xB7 ")}function he(n){return Number(n.toFixed(n<10?1:0))}var xn,$,mn,Re=Object.is,ve=0,wn=[],ye=[],C=v,_n=C.__r,bn=C.diffed,gn=C.__c,hn=C.unmount;function xe(n){var e=xn++;C.__h&&C.__h($,e,ve||n),ve=0;var t=$.__H||($.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function O(n){return ve=1,_t(Tn,n)}function _t(n,e,t){var o,r=xe(2);return r.t=n,r.__c||(r.__=[t?t(e):Tn(void 0,e),function(i){var s=(r.__N||r.__)[0],l=r.t(s,i);Re(s,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=$,$.__f||($.__f=!0,$.shouldComponentUpdate=(o=$.shouldComponentUpdate,function(i,s,l){var u=this.__H;if(!u)return!0;var f=!1,d=this.props!=i;if(u.__.some(function(m){m.__N&&(f=!0,Re(m.__[0],m.__N[0])||(d=!0))}),o){var c=o.call(this,i,s,l);return f?c||d:c}return!f||d}))),r.__}function kn(n,e){var t=xe(4);!C.__s&&Cn(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,$.__h.push(t))}function H(n){return ve=5,bt(function(){return{current:n}},[])}function bt(n,e){var t=xe(7);return Cn(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function Z(n){var e=$.context[n.__c],t=xe(9);return t.c=n,e?(t.__==null&&(t.__=!0,e.sub($)),e.props.value):n.__}function Sn(n){for(var e,t=[],o=function(){try{oe(e)}catch(r){n?C.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=ye.shift();)o();ye=t}function gt(){var n;do for(Sn(1);n=wn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(oe),e.__h.some(Ie),e.__h=[]}catch(t){e.__h=[],C.__e(t,n.__v)}}while(ye.length)}C.__k=Sn,C.__r=function(n){_n&&_n(n);var e=n.__c,t=e.__H;t&&($==e?e.__h=[]:(t.__h.some(oe),t.__h.some(Ie)),t.__h=[],t.__.some(function(o){o.__N&&(o.__=o.__N),o.u=o.__N=void 0})),$=e,xn=0},C.diffed=function(n){bn&&bn(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&yn(wn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),$=null},C.__c=function(n,e){e.some(function(t){try{t.__h.some(oe),t.__h=t.__h.filter(function(o){return!o.__||Ie(o)})}catch(o){t.__h=[function(){throw o}]}}),gn&&gn(n,e)},C.unmount=function(n){hn&&hn(n);var e,t,o=n.__c;o&&o.__H&&(o.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,yn(ye.push(r))}else oe(r)}catch(i){e=i}}),o.__H=void 0,e&&C.__e(e,o.__v))};var vn=typeof requestAnimationFrame=="function";function ht(n){var e=function(){clearTimeout(t),vn&&cancelAnimationFrame(o),setTimeout(n)},t=setTimeout(e,35),o=vn&&requestAnimationFrame(e)}function yn(n){n!=1&&mn==C.requestAnimationFrame||((mn=C.requestAnimationFrame)||ht)(gt)}function oe(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Ie(n){n.__c=n.__()}function Cn(n,e){return!n||n.length!=e.length||e.some(function(t,o){return!Re(t,n[o])})}function Tn(n,e){return typeof e=="function"?e(n):e}var En=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 7.5 9 11.2l3.8-3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var $n=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M7.2 5.2 10.9 9l-3.8 3.8V5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var Pn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 10.5 9 6.8l3.8 3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var Nn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M12.1 10.9h-.7l-.2-.2c.8-.9 1.3-2.2 1.3-3.5 0-3-2.4-5.4-5.4-5.4S1.8 4.2 1.8 7.1s2.4 5.4 5.4 5.4c1.3 0 2.5-.5 3.5-1.3l.2.2v.7l4.1 4.1 1.2-1.2zm-5 0c-2.1 0-3.7-1.7-3.7-3.7s1.7-3.7 3.7-3.7 3.7 1.7 3.7 3.7-1.6 3.7-3.7 3.7" class="jp-icon3"/>
</svg>
`;var kt=Symbol.for("pv"),St=0;function a(n,e,t,o,r,i){e||(e={});var s,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?s=e[l]:u[l]=e[l];var f={type:n,props:u,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:kt,__v:--St,__i:-1,__u:0};return(r||i)&&(f.__source=r,f.__self=i),v.vnode&&v.vnode(f),f}var He=Me(null),X=Me(null);function K(){return Z(He)}function ie(n,e){return n.update?.cells?.find(t=>t.origin===e)}var Ct={caretDown:En,caretRight:$n,caretUp:Pn,search:Nn};function z({name:n}){let e=`url("data:image/svg+xml,${encodeURIComponent(Ct[n])}")`;return a("span",{class:"nbp-icon",style:{"--nbp-icon":e}})}function F({origin:n}){let e=K(),[t,o]=[ie(e,n),e.transport.reveal];return t?o?a("button",{class:"nbp-cell",title:t.title,"aria-label":`Go to cell ${t.count}`,onClick:()=>o(t),children:["[",t.count,"]"]}):a("span",{class:"nbp-cell",title:t.title,children:["[",t.count,"]"]}):null}function N({text:n}){return a("span",{class:"nbp-name",title:n,children:n})}function we({pieces:n}){return a(k,{children:n.map(({text:e,style:t})=>a("span",{style:t,children:e}))})}function E({children:n}){return a("p",{class:"nbp-note",children:n})}function Y({missing:n}){return n>0?a(E,{children:["and ",T(n)," more"]}):null}var Tt={cancel:"Cancel",cancelgroup:"Cancel",canceljob:"Cancel",stop:"Stop",stopjob:"Stop",kill:"Kill"};function U({action:n,subject:e}){let[t,o]=[K(),Z(X)],[r,i]=O("ready"),s=Tt[n.ask],l=`${s} ${e}`,u={ready:s,confirm:"Confirm",sent:t.unheard.includes(l)?"Queued":s}[r],f=d=>{d.detail>1||r==="sent"||(o.hasMissed(d)?t.tell("The list moved under the pointer, so that click did nothing."):r==="ready"&&(n.ask==="kill"||n.ask==="canceljob")?i("confirm"):(i("sent"),t.act(n,l).then(()=>i("ready"))))};return a("button",{class:`nbp-action nbp-mod-${r}`,"aria-label":u===s?l:`${u}: ${s.toLowerCase()} ${e}`,"aria-disabled":r==="sent",title:s==="Stop"?`${l}, and keep what it has`:l,onClick:f,onBlur:()=>r==="confirm"&&i("ready"),children:u})}var Et=5;function Ln({engines:n,actors:e,total:t}){let o=new Map(n.map(l=>[l.actor,l])),r=e.filter(l=>l.state==="dead"),i=[...e.filter(l=>l.state!=="dead"),...r.slice(-Et)],s=n.filter(l=>!i.some(u=>u.id===l.actor));return a(k,{children:[t+i.length===0&&a(E,{children:"No engine is running."}),a("ul",{class:"nbp-list",children:[s.map(l=>a($t,{engine:l},l.id)),i.map(l=>a(Pt,{actor:l,engine:o.get(l.id)},`actor ${l.id}`))]}),a(Y,{missing:t-n.length})]})}function On({cpu:n,memory:e,gpus:t,node:o}){return S(`CPU ${M(n,"%")}`,j(e),t.length&&`GPU ${t.join(", ")}`,o)}function $t({engine:n}){return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a("span",{class:"nbp-label",children:["Engine ",n.id]}),n.task_name&&a(N,{text:Q(n.task_name)}),a(F,{origin:n.origin})]}),a("div",{class:"nbp-detail nbp-indented",children:S(n.state,On(n))})]})}function Pt({actor:n,engine:e}){let t=n.name??n.names[0],o=t?`${t} (${n.class})`:n.class,r=n.state==="alive"&&e?e.state:n.state,i=n.calls-(e?.task?1:0);return a("li",{class:"nbp-row",tabIndex:-1,children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${r}`}),a(N,{text:o}),a(F,{origin:n.origin}),n.state!=="dead"&&a(U,{action:{ask:"kill",actor:n.id},subject:o})]}),a("div",{class:"nbp-detail nbp-indented",children:n.error??S(r,e&&On(e))}),e&&a("div",{class:"nbp-detail nbp-indented",children:[S(`actor on engine ${e.id}`,n.restarts&&P(n.restarts,"restart"),i>0&&P(i,"more call"),e.task_name&&Q(e.task_name))," ",a(F,{origin:e.origin})]})]})}function se({label:n,figure:e,series:t,ages:o,kind:r}){let i=[[]];return t.forEach((s,l)=>{s===null?i.push([]):i.at(-1).push([120-(o[o.length-t.length+l]??0),100-s])}),a("figure",{class:`nbp-chart nbp-mod-${r}`,children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:n}),a("span",{class:"nbp-figure",children:e})]}),a("svg",{viewBox:"0 -3 120 106",preserveAspectRatio:"none",role:"img",children:[a("title",{children:`${n} in the last two minutes`}),i.filter(s=>s.length).map(s=>a(k,{children:[a("polygon",{points:`${s[0][0]},103 ${s.join(" ")} ${s.at(-1)[0]},103`}),a("polyline",{points:s.join(" ")})]}))]})]})}function jn({machine:n,gpus:e,nodes:t}){if(!n)return a(E,{children:"Measuring\u2026"});let{ages:o,cpu:r,memory:i}=n;return a("ul",{class:"nbp-list",children:[e.map(s=>a(Lt,{gpu:s,ages:o},`${s.node} ${s.id}`)),a("li",{children:[a(Y,{missing:n.gpus-e.length}),a("div",{class:"nbp-row",children:[t.length+e.length>0&&a("div",{class:"nbp-line nbp-label",children:t.length?"The kernel's machine":"Machine"}),a("div",{class:"nbp-charts",children:[a(se,{label:"CPU",kind:"load",figure:M(r.at(-1),"%"),series:r,ages:o}),a(se,{label:"RAM",kind:"memory",figure:ze(n),series:i,ages:o})]})]}),n.gpus===0&&a(E,{children:"This runtime has no GPUs."})]}),t.map(s=>a(Nt,{node:s},s.node))]})}function Nt({node:n}){let{CPU:e=0,GPU:t=0}=n.resources;return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",children:"Node"}),a(N,{text:n.node})]}),a("div",{class:"nbp-detail",children:S(`${P(e,"CPU")} at ${M(n.cpu,"%")}`,`RAM ${ze(n)}`,t&&P(t,"GPU"))})]})}function ze({memory_used:n,memory_total:e}){return n==null||e==null?j(n):`${(n/1e9).toFixed(n<1e10?1:0)}/${(e/1e9).toFixed(e<1e10?1:0)} GB`}function Lt({gpu:n,ages:e}){let t=n.holders.map(([r,i])=>i?`${i} on engine ${r}`:`engine ${r}`),o=(r,i,s)=>r===void 0?`${s} n/a`:M(r,i);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",title:String(n.id),children:["GPU ",String(n.id).slice(0,12)]}),a(N,{text:S(n.name??"n/a",n.node)})]}),a("div",{class:"nbp-charts",children:[a(se,{label:"Use",kind:"load",figure:M(n.utilization,"%"),series:n.utilizations,ages:e}),a(se,{label:"Memory",kind:"memory",figure:ze(n),series:n.memories,ages:e})]}),a("div",{class:"nbp-detail",children:S(o(n.temperature," \xB0C","temperature"),o(n.power," W","power"),t.length?`held by ${t.join(", ")}`:"free")})]})}var Ot=500;function An({lines:n}){let[e,t]=O(0),[o,r]=O(""),i=H(null),s=H(!0);kn(()=>{s.current&&i.current&&(i.current.scrollTop=i.current.scrollHeight)});let l=[...new Set([e,...n.map(c=>c.engine)])].filter(Boolean).sort((c,m)=>c-m),u=o.toLowerCase(),f=c=>c.pieces.map(m=>m.text).join(""),d=n.filter(c=>(!e||c.engine===e)&&(!u||f(c).toLowerCase().includes(u)));return a(k,{children:[a("div",{class:"nbp-filters","data-lm-suppress-shortcuts":!0,children:[a("label",{children:[a("input",{type:"text",placeholder:"Filter","aria-label":"Filter logs by text",value:o,onInput:c=>r(c.currentTarget.value)}),a(z,{name:"search"})]}),a("select",{"aria-label":"Filter logs by engine",value:e,onChange:c=>t(Number(c.currentTarget.value)),children:[a("option",{value:0,children:"All engines"}),l.map(c=>a("option",{value:c,children:["Engine ",c]},c))]})]}),a("div",{class:"nbp-log",role:"log","aria-label":"Engine logs","aria-live":"off",tabIndex:0,ref:i,onScroll:({currentTarget:c})=>{s.current=c.scrollHeight-c.scrollTop-c.clientHeight<20},children:[d.length===0&&a(E,{children:n.length?"No line matches.":"What tasks print appears here."}),d.slice(-Ot).map(c=>a("div",{class:`nbp-logLine nbp-mod-${c.stream}`,children:[a("span",{class:"nbp-engine",title:c.engine?`Engine ${c.engine}`:void 0,children:c.engine||""}),a("span",{children:a(we,{pieces:c.pieces})})]},c.key))]})]})}function ke(n){try{return localStorage.getItem(`nbparallel:${n}`)}catch{return null}}function Se(n,e){try{localStorage.setItem(`nbparallel:${n}`,e)}catch{}}var Mn=40,Dn={ArrowUp:-24,ArrowDown:24};function Rn({title:n,memory:e,children:t}){let[o,r]=O(()=>Number(e&&ke(e))||0),i=H(null),s=H(0),l=c=>{r(c),e&&Se(e,String(c))},u=c=>{c.currentTarget.setPointerCapture(c.pointerId),s.current=i.current.offsetHeight-c.clientY},f=c=>{c.currentTarget.hasPointerCapture(c.pointerId)&&l(Math.max(Mn,Math.round(s.current+c.clientY)))},d=c=>{c.key in Dn&&(c.preventDefault(),l(Math.max(Mn,i.current.offsetHeight+Dn[c.key])))};return a(k,{children:[a("div",{ref:i,class:`nbp-body ${o?"nbp-mod-sized":""}`,style:o?{height:`${o}px`}:{},children:t}),a("div",{class:"nbp-edge",role:"separator",tabIndex:0,"aria-label":`Resize ${n}`,"aria-valuenow":o,"data-lm-suppress-shortcuts":!0,title:"Drag to resize. Double-click to fit.",onPointerDown:u,onPointerMove:f,onKeyDown:d,onDblClick:()=>l(0)})]})}var Ce=new Intl.Collator("en",{numeric:!0}).compare,In={Variable:(n,e)=>+!n.names.length-+!e.names.length||Ce(Fe(n),Fe(e)),Type:(n,e)=>Ce(n.type??"",e.type??""),Holders:(n,e)=>Ce(n.holders.join(),e.holders.join()),Size:(n,e)=>n.size-e.size};function Fe(n){return n.names.join(", ")||`from ${n.made_by}`}function Hn({use:n,objects:e}){let[[t,o],r]=O(["Size",-1]),i=[...e].sort((s,l)=>o*In[t](s,l)||Ce(s.id,l.id));return a(k,{children:[a("div",{class:"nbp-row",children:[a("div",{class:"nbp-meter",role:"meter","aria-label":"Store use","aria-valuemax":n.capacity,"aria-valuenow":n.used,children:n.used>0&&a("span",{class:"nbp-mod-busy",style:{width:`${100*n.used/n.capacity}%`}})}),n.spilled>0&&a("div",{class:"nbp-detail nbp-warning",children:[j(n.spilled)," spilled to disk"]})]}),e.length===0?a(E,{children:"The store is empty."}):a("div",{class:"nbp-sorting",children:Object.keys(In).map(s=>a("button",{"aria-label":`Sort by ${s.toLowerCase()}`,"aria-pressed":s===t,onClick:()=>r([s,s===t?-o:s==="Size"?-1:1]),children:[s,s===t&&a(z,{name:o<0?"caretDown":"caretUp"})]},s))}),a("ul",{class:"nbp-list",children:i.map(s=>a("li",{class:"nbp-row",children:[a("div",{class:`nbp-line ${s.names.length?"nbp-code":"nbp-nameless"}`,children:[a(N,{text:Fe(s)}),a(F,{origin:s.origin}),a("span",{class:"nbp-figure",children:j(s.size)})]}),a("div",{class:"nbp-detail",children:S(s.type,s.where==="disk"&&"on disk",s.holders.length&&`held by ${s.holders.join(", ")}`)})]},s.id))}),n.objects>e.length&&a(E,{children:[T(e.length)," of ",T(n.objects)," objects: the largest, and those with a variable of their own."]})]})}var jt=20;function zn({update:n,groupCount:e}){let{tasks:t=[],failures:o=[]}=n,r=At(n.groups??[]),i=s=>l=>l.name===s.name&&l.origin===s.origin;return a(k,{children:[r.length===0&&!n.jobs?.length&&a(E,{children:"No tasks yet."}),a("ul",{class:"nbp-list",children:[n.jobs?.map(s=>a(Rt,{job:s},s.id)),r.map(s=>a(Dt,{group:s,tasks:t.filter(i(s)),failures:o.filter(i(s))},Ue(s)))]}),a(Y,{missing:e-r.length})]})}function Ue(n){return`${n.origin} ${n.name}`}function At(n){let e=H(new Map),t=r=>e.current.get(Ue(r))??e.current.size,o=Z(X).holdsOrder?[...n].sort((r,i)=>t(r)-t(i)):n;return e.current=new Map(o.map((r,i)=>[Ue(r),i])),o}function Mt(n,e){let t=be.slice(1).map(o=>{let r=`${n.skipped===e?"":`${T(n.skipped??0)} `}not run: needs ${n.needs}`;return n[o]&&(o==="skipped"?r:`${T(n[o])} ${o}`)});return S(n.is_search&&"search",...t,n.seconds&&V(n.seconds),n.is_old&&"since run again")}function Dt({group:n,tasks:e,failures:t}){let[o,r]=O(!1),{name:i,origin:s,running:l=0,waiting:u=0,finished:f=0,stopped:d=0}=n,c=be.reduce((g,h)=>g+(n[h]??0),0),m=l+u,p=K(),_=ie(p,s),y=/^%%(remote|parallel \[)/.test(i)&&l>0,b=e.slice(0,jt);return a("li",{class:`nbp-row ${n.is_old?"nbp-mod-old":""}`,tabIndex:-1,children:[a("div",{class:"nbp-line",children:[m>0?a("button",{class:"nbp-disclose","aria-expanded":o,onClick:()=>r(!o),children:[a(z,{name:o?"caretDown":"caretRight"}),a(N,{text:Q(i)})]}):a(N,{text:Q(i)}),a(F,{origin:s}),a("span",{class:"nbp-figure",children:[T(f+d),"/",T(c)]}),y&&a(U,{action:{ask:"stop",origin:s},subject:i}),m>0&&a(U,{action:{ask:"cancelgroup",name:i,origin:s},subject:i})]}),i.startsWith("%%")&&_&&a("div",{class:"nbp-detail nbp-code",title:_.title,children:_.title}),a("div",{class:"nbp-meter",role:"progressbar","aria-label":i,"aria-valuemax":c,"aria-valuenow":c-m,children:be.map(g=>n[g]&&a("span",{class:`nbp-mod-${g}`,style:{flexGrow:n[g]}}))}),a("div",{class:"nbp-detail",children:Mt(n,c)}),n.reason&&a("div",{class:`nbp-detail ${n.stalled?"nbp-warning":""}`,children:["Waits for ",n.reason]}),o&&m>0&&a("div",{class:"nbp-nested",children:[a("ul",{children:b.map(g=>a(It,{task:g},g.id))}),a(Y,{missing:m-b.length})]}),t.map(g=>a(Ht,{failure:g},g.id))]})}function Rt({job:n}){let{id:e,state:t}=n,o=t==="running",r=o?[n.cpus&&P(n.cpus,"CPU"),n.gpus&&P(n.gpus,"GPU")]:[],i=n.seconds!==void 0&&V(n.seconds);return a("li",{class:"nbp-row",tabIndex:-1,children:[a("div",{class:"nbp-line",children:[a(N,{text:`Job ${e}`}),o&&a(U,{action:{ask:"stopjob",job:e},subject:`job ${e}`}),o&&a(U,{action:{ask:"canceljob",job:e},subject:`job ${e}`})]}),a("div",{class:"nbp-detail nbp-code",children:n.title}),a("div",{class:`nbp-detail ${t==="died"||t==="failed"?"nbp-warning":""}`,children:S("detached",t,i,...r,!o&&t!=="died"&&"run its cell to take the result")})]})}function It({task:n}){let e=S(`engine ${n.engine}`,V(n.seconds??0));return a("li",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a(N,{text:S(n.trial??`#${n.id}`,n.state==="running"?e:`waits for ${n.waiting_for}`)}),a(U,{action:{ask:"cancel",task:n.id},subject:n.trial??`task ${n.id}`})]})}function Ht({failure:n}){let e=ne(n.error.trimEnd()),t=ne(n.headline).map(o=>o.text).join("");return a("details",{class:"nbp-failure",children:[a("summary",{title:t,children:[n.count>1&&`${n.count}\xD7 `,t]}),a("pre",{tabIndex:0,children:a(we,{pieces:e})})]})}function Fn({bars:n}){let e=K();if(n.length===0)return a(E,{children:"No task has run yet."});let t=Math.min(...n.map(u=>u[4])),o=Math.max(...n.map(u=>u[5]-t),1e-4),r=[...new Set(n.map(([u])=>u))].sort((u,f)=>u-f),i=[...new Set(n.filter(u=>u[1]==="span").map(u=>u[2]))].sort(),s=u=>`var(--nbp-span-${i.indexOf(u)%4})`,l=([,u,f,d,c,m,p])=>{let _=ie(e,d),y={left:`${100*(c-t)/o}%`,width:`${100*(m-c)/o}%`};return a("span",{class:`nbp-bar nbp-mod-${u}`,style:u==="span"?{...y,background:s(f)}:y,title:S(p>1?`${p}\xD7 ${f}`:f,u,V(m-c),_&&`[${_.count}]`),onClick:()=>_&&e.transport.reveal?.(_)})};return a("figure",{class:"nbp-timeline",children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:"By engine"}),a("span",{class:"nbp-figure",children:V(o)})]}),a("div",{class:"nbp-lanes",children:r.map(u=>a("div",{class:"nbp-lane",children:[a("span",{class:"nbp-engine",children:u||"K"}),a("div",{title:u?void 0:"The kernel",children:n.filter(f=>f[0]===u).sort((f,d)=>d[5]-d[4]-(f[5]-f[4])).map(l)})]},u))}),a("div",{class:"nbp-legend",children:i.slice(0,8).map(u=>a("span",{children:[a("i",{style:{background:s(u)}}),u]},u))})]})}var Be={tasks:"Tasks",engines:"Engines",hardware:"Hardware",store:"Object store",logs:"Logs",timeline:"Timeline"};function Un({feed:n,toggle:e,host:t}){let{update:o}=n,r=o?.summary;return a(He.Provider,{value:n,children:[a(zt,{feed:n}),o&&!r&&!o.error&&a(Bt,{inScript:t==="page"}),r&&a("div",{class:`nbp-sections ${o.error?"nbp-mod-stale":""}`,children:re.map(i=>{let s=n.sections.includes(i),[l,u]=Ft(i,o,r,n);return a("section",{class:`nbp-section nbp-mod-${i}`,"aria-label":Be[i],tabIndex:-1,children:[a("h3",{children:a("button",{"aria-expanded":s,onClick:()=>e(i),children:[a(z,{name:s?"caretDown":"caretRight"}),a("span",{class:"nbp-title",children:Be[i]}),a("span",{class:"nbp-digest",children:s&&l})]})}),s&&a(Rn,{title:Be[i],memory:t==="widget"?void 0:`height-of-${i}`,children:u})]},i)})},r.runtime)]})}function zt({feed:n}){let{update:e,notice:t,unheard:o}=n;return a("div",{class:"nbp-messages",children:[e?.error&&a("p",{class:"nbp-problem",role:"alert",children:e.error}),o.length>0&&a("p",{class:"nbp-problem",role:"alert",children:['The kernel is busy, and has not heard "',o.join('", "'),'". Interrupt the running cell to let that through.']}),t&&a("p",{class:"nbp-problem",role:"alert",children:[t," ",a("button",{onClick:()=>n.tell(""),children:"Dismiss"})]})]})}function Ft(n,e,t,o){let{tasks:r,store:i,machine:s}=t;switch(n){case"tasks":return[r&&a(Ut,{...r}),r&&a(zn,{update:e,groupCount:r.groups})];case"engines":{let l=e.actors?.filter(u=>u.state!=="dead").length;return[S(P(t.engines,"engine"),l&&P(l,"actor")),e.engines&&a(Ln,{engines:e.engines,actors:e.actors??[],total:t.engines})]}case"hardware":return[s&&(s.gpus?P(s.gpus,"GPU"):`CPU ${M(s.cpu.at(-1),"%")}`),a(jn,{machine:s,gpus:e.gpus??[],nodes:e.nodes??[]})];case"store":return[i&&`${j(i.used)} of ${j(i.capacity)}`,i&&a(Hn,{use:i,objects:e.objects??[]})];case"logs":return[null,a(An,{lines:o.tail.lines})];case"timeline":return[null,e.bars&&a(Fn,{bars:e.bars})]}}function Ut({failing:n,running:e,waiting:t}){let o=S(e&&`${T(e)} running`,t&&`${T(t)} waiting`);return a(k,{children:[n>0&&a("span",{class:"nbp-failing",children:[T(n)," failed"]}),n>0&&o&&" \xB7 ",o]})}function Bt({inScript:n}){return a("div",{class:"nbp-placeholder",children:[a("h3",{children:"No runtime is running"}),a("p",{children:["It starts with the first task. To start it now, run this in ",n?"your script":"a cell",":"]}),a("pre",{children:`import nbparallel as nbp
nbp.init()`})]})}var Bn=`/* JupyterLab's theme where there is one; else VS Code's, Colab's or the browser's. */
.nbp-Panel {
  --nbp-text: var(--jp-ui-font-color1, var(--vscode-foreground, var(--colab-primary-text-color, CanvasText)));
  --nbp-ground: var(--jp-layout-color1, var(--vscode-editor-background, var(--colab-primary-surface-color, Canvas)));
  --nbp-muted: color-mix(in srgb, var(--nbp-text) 72%, var(--nbp-ground));
  --nbp-tint: color-mix(in srgb, var(--nbp-text) 5%, var(--nbp-ground));
  --nbp-track: color-mix(in srgb, var(--nbp-text) 13%, var(--nbp-ground));
  --nbp-border: var(--jp-border-color2, var(--nbp-track));
  --nbp-brand: var(--jp-brand-color1, #2b86e0);
  --nbp-good: var(--jp-success-color1, #43a047);
  --nbp-bad: var(--jp-error-color1, #e53935);
  --nbp-warn: var(--jp-warn-color1, #f57c00);
  --nbp-code: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  --nbp-small: max(11px, 0.88em);
  --nbp-span-0: #ab47bc;
  --nbp-span-1: #ffa726;
  --nbp-span-2: #26c6da;
  --nbp-span-3: #ec407a;
  /* Each leans towards the text's colour, so it is legible on light and on dark. */
  --nbp-ansi-black: var(--nbp-muted);
  --nbp-ansi-red: color-mix(in srgb, #f03e3e 80%, var(--nbp-text));
  --nbp-ansi-green: color-mix(in srgb, #12a150 80%, var(--nbp-text));
  --nbp-ansi-yellow: color-mix(in srgb, #c99700 80%, var(--nbp-text));
  --nbp-ansi-blue: color-mix(in srgb, #2388f5 80%, var(--nbp-text));
  --nbp-ansi-magenta: color-mix(in srgb, #cf4cc0 80%, var(--nbp-text));
  --nbp-ansi-cyan: color-mix(in srgb, #14a8b0 80%, var(--nbp-text));
  --nbp-ansi-white: var(--nbp-text);

  container-type: inline-size;
  width: 100%;
  min-height: 24px;
  color: var(--nbp-text);
  background: var(--nbp-ground);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;

  &,
  & * {
    box-sizing: border-box;
    scrollbar-width: thin;
  }

  & :where(h3, p, ul, figure, pre) {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  & :where(button) {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: left;
    cursor: pointer;
  }

  &:focus-visible,
  & :focus-visible {
    outline: 2px solid var(--nbp-brand);
    outline-offset: -1px;
  }

  /* Sections */

  & .nbp-section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    border-bottom: 1px solid var(--nbp-border);
  }

  & .nbp-section > h3 > button {
    display: flex;
    align-items: center;
    gap: 4px;
    width: 100%;
    height: 26px;
    padding: 0 8px 0 4px;
    background: var(--nbp-tint);
    font-size: 11px;
    white-space: nowrap;

    &:hover {
      background: var(--nbp-track);
    }
  }

  & .nbp-title {
    font-weight: 600;
    letter-spacing: 0.04em;
    text-transform: uppercase;
  }

  & .nbp-digest {
    overflow: hidden;
    margin-left: auto;
    color: var(--nbp-muted);
    font-weight: normal;
    text-overflow: ellipsis;
  }

  & .nbp-body {
    display: flex;
    flex: auto;
    flex-direction: column;
    padding: 4px 0;
  }

  & .nbp-list {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-mod-stale {
    opacity: 0.55;
  }

  /* The sidebar scrolls as a whole, so no section is squeezed. Tasks gets the most room. */
  &.nbp-mod-sidebar {
    --nbp-list-height: 220px;

    flex: 1;
    overflow-y: auto;

    & .nbp-mod-tasks {
      --nbp-list-height: 55vh;
    }
  }

  & .nbp-body.nbp-mod-sized {
    --nbp-list-height: none;

    flex: none;
    overflow-y: auto;
  }

  & .nbp-edge {
    flex: none;
    height: 5px;
    margin-top: -3px;
    cursor: ns-resize;
    touch-action: none;

    &:hover {
      background: var(--nbp-brand);
    }
  }

  &.nbp-mod-widget {
    --nbp-list-height: 250px;

    border: 1px solid var(--nbp-border);
    border-bottom: 0;
  }

  &.nbp-mod-widget :is(.nbp-mod-store, .nbp-mod-logs) {
    --nbp-list-height: 165px;
  }

  &.nbp-mod-page {
    --nbp-list-height: 34vh;
  }

  /* Rows */

  & .nbp-row {
    padding: 3px 8px;
  }

  & .nbp-line {
    display: flex;
    align-items: center;
    gap: 5px;
    min-height: 20px;
    white-space: nowrap;
  }

  & .nbp-name {
    overflow: hidden;
    text-overflow: ellipsis;
  }

  & .nbp-label {
    font-weight: 600;
  }

  & .nbp-figure {
    margin-left: auto;
    font-family: var(--jp-ui-font-family, system-ui, sans-serif);
    font-size: var(--nbp-small);
  }

  & .nbp-detail,
  & .nbp-note {
    color: var(--nbp-muted);
    font-size: var(--nbp-small);
    overflow-wrap: anywhere;
  }

  & .nbp-note {
    padding: 4px 8px;
  }

  & .nbp-indented {
    padding-left: 13px;
  }

  & .nbp-nested {
    margin: 2px 0;
    font-size: var(--nbp-small);
  }

  & .nbp-code .nbp-name,
  & .nbp-detail.nbp-code {
    font-family: var(--nbp-code);
    font-size: 12px;
  }

  & .nbp-detail.nbp-code {
    overflow: hidden;
    font-size: 11px;
    text-overflow: ellipsis;
    white-space: nowrap;
  }

  & .nbp-failing {
    color: var(--nbp-ansi-red);
    font-weight: 600;
  }

  /* What its cell did before it was run again is no alarm. */
  & .nbp-mod-old {
    --nbp-bad: var(--nbp-muted);
    --nbp-ansi-red: var(--nbp-muted);

    color: var(--nbp-muted);
  }

  & .nbp-nameless .nbp-name {
    color: var(--nbp-muted);
    font-style: italic;
  }

  & .nbp-warning {
    color: color-mix(in srgb, var(--nbp-warn) 75%, var(--nbp-text));
  }

  & .nbp-icon {
    flex: none;
    width: 16px;
    height: 16px;
    background: var(--nbp-muted);
    mask: var(--nbp-icon) center / contain no-repeat;
  }

  & .nbp-cell {
    color: var(--nbp-muted);
    font: 11px var(--nbp-code);
  }

  & button.nbp-cell {
    color: var(--jp-content-link-color, var(--nbp-brand));

    &:hover {
      text-decoration: underline;
    }
  }

  & .nbp-disclose {
    display: flex;
    align-items: center;
    min-width: 0;
    margin-left: -5px;
  }

  & .nbp-action {
    flex: none;
    margin-left: auto;
    padding: 0 5px;
    border: 1px solid var(--jp-border-color1, var(--nbp-track));
    border-radius: var(--jp-border-radius, 2px);
    font-size: 11px;
    line-height: 16px;

    &:hover {
      background: var(--nbp-track);
    }

    &.nbp-mod-confirm {
      border-color: var(--nbp-bad);
      background: var(--nbp-bad);
      color: white;
    }

    &.nbp-mod-sent {
      border-style: dashed;
      color: var(--nbp-muted);
      cursor: default;
    }
  }

  & .nbp-figure + .nbp-action {
    margin-left: 0;
  }

  /* States */

  & :is(.nbp-dot, .nbp-bar, .nbp-meter > span) {
    background: color-mix(in srgb, var(--nbp-text) 35%, var(--nbp-ground));

    &:is(.nbp-mod-running, .nbp-mod-busy) {
      background: var(--nbp-brand);
    }

    &.nbp-mod-finished {
      background: var(--nbp-good);
    }

    &.nbp-mod-stopped {
      background: color-mix(in srgb, var(--nbp-good) 50%, var(--nbp-ground));
    }

    &:is(.nbp-mod-failed, .nbp-mod-dead) {
      z-index: 1;
      background: var(--nbp-bad);
    }

    &:is(.nbp-mod-blocked, .nbp-mod-restarting) {
      background: var(--nbp-warn);
    }
  }

  & .nbp-dot {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
  }

  & .nbp-meter {
    display: flex;
    overflow: hidden;
    height: 4px;
    margin: 2px 0;
    border-radius: 2px;
    background: var(--nbp-track);

    & > span {
      min-width: 2px;
    }

    & > span.nbp-mod-running {
      opacity: 0.45; /* under way, not done */
    }

    & > span.nbp-mod-waiting {
      background: none;
    }
  }

  & .nbp-failure {
    font-size: var(--nbp-small);

    & summary {
      overflow: hidden;
      color: var(--nbp-ansi-red);
      text-overflow: ellipsis;
      white-space: nowrap;
      cursor: pointer;
    }

    & pre {
      overflow: auto;
      max-height: 200px;
      margin: 2px 0;
      padding: 4px 6px;
      background: color-mix(in srgb, var(--nbp-bad) 12%, var(--nbp-ground));
      font: 11px / 1.4 var(--nbp-code);
      overflow-wrap: anywhere;
      white-space: pre-wrap;
    }
  }

  /* Timeline and charts */

  & figcaption {
    color: var(--nbp-muted);
    font-size: 11px;

    & .nbp-figure {
      color: var(--nbp-text);
    }
  }

  & .nbp-timeline {
    padding: 0 8px 3px;
  }

  & .nbp-lanes {
    max-height: 128px;
    overflow-y: auto;
  }

  & .nbp-lane {
    display: flex;
    gap: 5px;
    height: 16px;

    & > div {
      position: relative;
      flex: 1;
      overflow: hidden;
      height: 14px;
      background: var(--nbp-tint);
    }
  }

  & .nbp-engine {
    flex: none;
    min-width: 2ch;
    color: var(--nbp-muted);
    font: 11px / 15px var(--nbp-code);
    text-align: right;
    user-select: none;
  }

  & .nbp-bar {
    position: absolute;
    top: 0;
    min-width: 2px;
    height: 100%;
    box-shadow: -1px 0 var(--nbp-ground);

    &.nbp-mod-span {
      top: 9px;
      z-index: 2;
      box-shadow: 0 -1px var(--nbp-ground);
    }
  }

  & .nbp-legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0 10px;
    color: var(--nbp-muted);
    font-size: 11px;
    overflow-wrap: anywhere;

    & i {
      display: inline-block;
      width: 10px;
      height: 5px;
      margin: 0 4px 1px 0;
    }
  }

  & .nbp-charts {
    display: grid;
    grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
    gap: 8px;
  }

  & .nbp-chart {
    color: var(--nbp-brand);

    &.nbp-mod-memory {
      color: var(--nbp-span-0);
    }

    & svg {
      display: block;
      width: 100%;
      height: 30px;
      margin-bottom: 2px;
      background: var(--nbp-tint);
    }

    & polygon {
      fill: currentColor;
      opacity: 0.2;
    }

    & polyline {
      fill: none;
      stroke: currentColor;
      stroke-linejoin: round;
      stroke-width: 1.5px;
      vector-effect: non-scaling-stroke;
    }
  }

  /* Store and logs */

  & .nbp-sorting {
    display: flex;
    gap: 10px;
    margin: 2px 8px;
    border-bottom: 1px solid var(--nbp-border);
    color: var(--nbp-muted);
    font-size: 11px;

    & button {
      display: flex;
      align-items: center;
      height: 20px;
    }

    & button:last-child {
      margin-left: auto;
    }

    & [aria-pressed='true'] {
      color: var(--nbp-text);
      font-weight: 600;
    }
  }

  & .nbp-filters {
    display: flex;
    gap: 6px;
    padding: 2px 8px 6px;

    & label {
      position: relative;
      flex: 1;
    }

    & :is(input, select) {
      height: 24px;
      padding: 0 4px;
      border: 1px solid var(--jp-border-color1, var(--nbp-track));
      border-radius: var(--jp-border-radius, 2px);
      background: var(--nbp-ground);
      color: inherit;
      font: inherit;
      font-size: 12px;
    }

    & input {
      width: 100%;
      padding: 0 24px 0 6px;
    }

    & .nbp-icon {
      position: absolute;
      top: 4px;
      right: 5px;
    }
  }

  & .nbp-log {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-logLine {
    display: flex;
    gap: 6px;
    padding: 0 8px 0 4px;
    border-left: 2px solid transparent;
    font: 11px / 15px var(--nbp-code);
    overflow-wrap: anywhere;
    white-space: pre-wrap;

    &.nbp-mod-stderr {
      border-left-color: var(--nbp-bad);
    }

    &.nbp-mod-note {
      color: var(--nbp-muted);
      font-style: italic;
    }
  }

  /* Messages */

  & .nbp-messages {
    position: sticky;
    top: 0;
    z-index: 3;
  }

  & .nbp-problem button {
    text-decoration: underline;
  }

  & .nbp-problem {
    padding: 6px 8px;
    border-left: 3px solid var(--nbp-warn);
    background: color-mix(in srgb, var(--nbp-warn) 14%, var(--nbp-ground));
    overflow-wrap: anywhere;
  }

  & .nbp-placeholder {
    display: grid;
    gap: 8px;
    padding: 16px 12px;
    border-bottom: 1px solid var(--nbp-border);

    & h3 {
      font-size: 1.1em;
      font-weight: 600;
    }

    & p {
      color: var(--nbp-muted);
    }

    & pre {
      padding: 6px 8px;
      background: var(--nbp-tint);
      font: 12px / 1.5 var(--nbp-code);
      white-space: pre-wrap;
    }
  }
}

@container (min-width: 560px) {
  .nbp-Panel .nbp-sections {
    display: grid;
    grid-template-columns: repeat(6, minmax(0, 1fr));
    overflow: hidden;
  }

  .nbp-Panel .nbp-section {
    grid-column: span 3;
    margin-right: -1px;
    border-right: 1px solid var(--nbp-border);
    padding-left: 1px;
  }
}

@container (min-width: 800px) {
  .nbp-Panel .nbp-section {
    grid-column: span 2;
  }

  .nbp-Panel .nbp-section.nbp-mod-logs {
    grid-column: span 4;
  }

  .nbp-Panel .nbp-section.nbp-mod-timeline {
    grid-column: span 6;
  }
}
`;var Gn="open-sections";function Wn(n,e,t){let o=n.appendChild(document.createElement("div"));o.className=`nbp-Panel nbp-mod-${t}`,o.tabIndex=-1;let r=new ge(o),i=t!=="widget",s=m=>{let p=re.filter(_=>f.sections.includes(_)!==(_===m));i&&Se(Gn,p.join()),f.show(p)},l=()=>a(X.Provider,{value:r,children:[a("style",{children:Bn}),a(Un,{feed:f,toggle:s,host:t})]}),u=()=>fn(o,()=>r.during(()=>Ae(l(),o))),f=new _e(e,o,u),d=i?ke(Gn):null,c=t!=="sidebar";return f.show(re.filter(m=>d?.includes(m)??(c||m!=="timeline"))),()=>{f.dispose(),Ae(null,o),o.remove()}}async function Wt(n){let e=await fetch("ask",{method:"POST",body:JSON.stringify(n)}).catch(()=>null);if(!e?.ok)throw new Error("the script does not answer. It may have ended.");return await e.json()}document.body.style.margin="0";Wn(document.body,{ask:Wt},"page");
